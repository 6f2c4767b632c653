/* Loops over bytes that go a word at a time, at any alignment. Each touches only the bytes that it names. */
#ifndef MIDGE_DSP_WORDS_H
#define MIDGE_DSP_WORDS_H

#include <stdint.h>

typedef struct {
    uint32_t rows, bytes; /* both at least 1 */
    uint32_t target_pitch, source_pitch;
} midge_dsp_rectangle;

void midge_dsp_copy_rows(void *target, const void *source, const midge_dsp_rectangle *rectangle);

/* `target` is aligned to 4 bytes, and `pairs` of words, at least 1, are filled. */
void midge_dsp_fill(uint32_t *target, uint32_t word, uint32_t pairs);

/* In place, for INT8_MIN <= low <= high <= INT8_MAX. */
void midge_dsp_clamp_s8(int8_t *values, uint32_t count, int32_t low, int32_t high);

#endif
