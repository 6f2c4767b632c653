/* What the convolutions share: telling the pixels that see padding from those that do not, and the final clamp. */
#ifndef MIDGE_DSP_INSIDE_H
#define MIDGE_DSP_INSIDE_H

#include "../../micro/dsp/words.h"
#include "../conv.h"

/* No padding is seen where top <= y < bottom and left <= x < right. */
typedef struct {
    uint32_t top, bottom, left, right;
} midge_dsp_inside;

/* Needs midge_windowed_fits. */
void midge_dsp_find_inside(const midge_window *window, midge_dsp_inside *inside);

MIDGE_INLINE bool midge_dsp_is_inside(const midge_dsp_inside *inside, uint32_t y, uint32_t x)
{
    return y >= inside->top && y < inside->bottom && x >= inside->left && x < inside->right;
}

MIDGE_INLINE bool midge_dsp_is_all_inside(const midge_window *window, const midge_dsp_inside *inside)
{
    return inside->top + inside->left == 0 && inside->bottom == window->out_height &&
           inside->right == window->out_width;
}

/* A word of padding. */
MIDGE_INLINE uint32_t midge_dsp_padding(const midge_packed_conv *conv, uint32_t in_bytes)
{
    return in_bytes == 1 ? (uint8_t)conv->input_zero * 0x01010101u : (uint16_t)conv->input_zero * 0x00010001u;
}

MIDGE_INLINE void midge_dsp_narrow_output(const midge_net *net, const midge_packed_conv *conv)
{
    const midge_window *window = &conv->base.window;
    midge_dsp_narrow(midge_address(net, conv->base.output),
                     conv->out_channels * window->batches * window->out_height * window->out_width, 1, conv->low,
                     conv->high);
}

#endif
