#include "table.h"

#include "../../bytes.h"
#include "../elements.h"

#define MAX_TAPS (1u << 12)

bool midge_scalar_table_fits(const midge_net *net, const midge_tiled_conv *op, uint32_t in_bytes, uint32_t out_bytes)
{
    const midge_packed_conv *conv = &op->base;
    const midge_window *window = &conv->base.window;
    const uint32_t taps = (uint32_t)window->height * window->width;
    if (conv->groups != conv->in_channels || taps > MAX_TAPS || !midge_conv_fits(net, conv, in_bytes, out_bytes) ||
        midge_product(op->group_out_channels, conv->groups) != conv->out_channels) {
        return false;
    }
    const uint32_t words = taps * MIDGE_SCALAR_PIXELS + (conv->in_channels * in_bytes + 3) / 4;
    const uint32_t pixels = (uint32_t)window->batches * window->out_height * window->out_width;
    const midge_ref output = conv->base.output;
    const bool apart = op->scratch < output ? output - op->scratch >= 4 * words
                                            : op->scratch - output >= pixels * conv->out_channels * out_bytes;
    return apart && midge_writable(net, op->scratch, words, 4);
}

typedef struct {
    const midge_window *window;
    uint32_t pixel_bytes, padding;
    uint32_t batch; /* the entry of its first pixel */
} geometry;

/* Coordinates wrap, so one comparison finds the padding on both sides. */
static void fill_column(midge_word *entry, const geometry *at, uint32_t top, uint32_t left)
{
    const midge_window *window = at->window;
    for (uint32_t rows = window->height, y = top; rows != 0; rows--, y += window->dilation_y) {
        const uint32_t width = y < window->in_height ? window->in_width : 0;
        const uint32_t row = at->batch + y * width * at->pixel_bytes;
        for (uint32_t columns = window->width, x = left; columns != 0; columns--, x += window->dilation_x) {
            *entry = x < width ? row + x * at->pixel_bytes : at->padding;
            entry += MIDGE_SCALAR_PIXELS;
        }
    }
}

void midge_scalar_for_each_table(const midge_net *net, const midge_tiled_conv *op, uint32_t in_bytes,
                                 midge_scalar_table_function *compute)
{
    const midge_packed_conv *conv = &op->base;
    const midge_window *window = &conv->base.window;
    midge_word *table = midge_address(net, op->scratch);
    void *padding = table + (uint32_t)window->height * window->width * MIDGE_SCALAR_PIXELS;
    const uint32_t pattern =
        in_bytes == 1 ? (uint8_t)conv->input_zero * 0x01010101u : (uint16_t)conv->input_zero * 0x10001u;
    geometry at = {window, conv->in_channels * in_bytes, midge_scalar_padding_entry(padding),
                   midge_scalar_input_entry(midge_address(net, conv->base.input))};
    for (uint32_t i = 0; 4 * i < at.pixel_bytes; i++) {
        ((volatile midge_word *)padding)[i] = pattern;
    }

    uint32_t first = 0, pixels = 0;
    for (uint32_t batch = window->batches; batch != 0; batch--) {
        for (uint32_t y = 0; y < window->out_height; y++) {
            for (uint32_t x = 0; x < window->out_width; x++) {
                fill_column(table + pixels, &at, y * window->stride_y - window->pad_top,
                            x * window->stride_x - window->pad_left);
                if (++pixels == MIDGE_SCALAR_PIXELS) {
                    compute(net, op, first, pixels);
                    first += pixels;
                    pixels = 0;
                }
            }
        }
        at.batch += (uint32_t)window->in_height * window->in_width * at.pixel_bytes;
    }
    if (pixels != 0) {
        for (uint32_t absent = pixels; absent < MIDGE_SCALAR_PIXELS; absent++) {
            fill_column(table + absent, &at, window->in_height, 0);
        }
        compute(net, op, first, pixels);
    }
}
