#include "../../micro/dsp/binary.h"
#include "../../micro/dsp/words.h"
#include "../binary.h"
#include "../elements.h"

#define REPEATS 32u /* of a broadcast element, on the stack */

/* A row in which an input is a single element. */
static void repeat_in_row(const midge_dsp_binary *op, const midge_binary_loop *loop, const uint8_t *a, const uint8_t *b,
                          uint8_t *output, uint32_t bytes, midge_dsp_row *row)
{
    uint32_t repeated[REPEATS / 2];
    const uint32_t at_once = loop->a_step == loop->b_step ? 1 : REPEATS;
    const uint8_t **single = loop->a_step == 0 ? &a : &b;
    const uint32_t element = (uint32_t)midge_get_element(*single, 0, bytes);
    midge_dsp_fill(repeated, bytes == 1 ? (uint8_t)element * 0x01010101u : (uint16_t)element * 0x00010001u,
                   REPEATS / 8 * bytes);
    *single = (const uint8_t *)repeated;
    for (uint32_t done = 0; done < loop->count; done += at_once) {
        const uint32_t count = loop->count - done < at_once ? loop->count - done : at_once, at = done * bytes;
        row(output + at, a + at * loop->a_step, b + at * loop->b_step, count, &op->terms);
    }
}

static uint32_t elements(const midge_net *net, const midge_binary *op)
{
    const midge_binary_loop *loops = midge_address(net, op->loops);
    uint32_t count = 1;
    for (uint32_t i = 0; i < op->rank; i++) {
        count *= loops[i].count;
    }
    return count;
}

#define BINARY(name, bytes)                                                                                            \
    static bool configure_##name(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return midge_binary_fits(net, record, bytes, bytes);                                                           \
    }                                                                                                                  \
    static void row_##name(const void *record, const midge_binary_loop *loop, const void *a, const void *b,            \
                           void *output)                                                                               \
    {                                                                                                                  \
        const midge_dsp_binary *op = record;                                                                           \
        if (loop->a_step & loop->b_step) {                                                                             \
            midge_dsp_##name(output, a, b, loop->count, &op->terms);                                                   \
        } else {                                                                                                       \
            repeat_in_row(op, loop, a, b, output, bytes, midge_dsp_##name);                                            \
        }                                                                                                              \
    }                                                                                                                  \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        const midge_dsp_binary *op = record;                                                                           \
        midge_binary_run(net, record, bytes, bytes, row_##name);                                                       \
        midge_dsp_narrow(midge_address(net, op->base.output), elements(net, &op->base), bytes, op->low, op->high);     \
    }

BINARY(add_s8, 1)
BINARY(add_s16, 2)
BINARY(multiply_s8, 1)
BINARY(multiply_s16, 2)

const midge_kernel midge_dsp_add_s8_kernel = {MIDGE_KERNEL_DSP_ADD_S8, configure_add_s8, execute_add_s8};
const midge_kernel midge_dsp_add_s16_kernel = {MIDGE_KERNEL_DSP_ADD_S16, configure_add_s16, execute_add_s16};
const midge_kernel midge_dsp_multiply_s8_kernel = {MIDGE_KERNEL_DSP_MULTIPLY_S8, configure_multiply_s8,
                                                   execute_multiply_s8};
const midge_kernel midge_dsp_multiply_s16_kernel = {MIDGE_KERNEL_DSP_MULTIPLY_S16, configure_multiply_s16,
                                                    execute_multiply_s16};
