#include "../../micro/dsp/area.h"
#include "../../micro/dsp/words.h"
#include "../../records/dsp_reduce.h"
#include "../elements.h"
#include "../window.h"

static bool fits(const midge_net *net, const midge_pool *op, uint32_t bytes)
{
    const midge_window *window = &op->base.window;
    return (uint32_t)window->height * window->width <= UINT16_MAX && window->dilation_y == 1 &&
           window->dilation_x == 1 && op->channels >= 4 &&
           midge_windowed_fits(net, &op->base, op->channels, bytes, op->channels, bytes);
}

/* The host offers no window that lies in the padding alone, and such a pixel is left as it is. */
static void run(const midge_net *net, const midge_pool *op, uint32_t bytes, midge_dsp_reduce *reduce)
{
    const midge_window *window = &op->base.window;
    const uint8_t *batch = midge_address(net, op->base.input);
    uint8_t *output = midge_address(net, op->base.output);
    midge_dsp_area area;
    area.channels = op->channels;
    area.pixel_bytes = op->channels * bytes;
    area.row_bytes = window->in_width * area.pixel_bytes;
    for (uint32_t left = window->batches; left != 0; left--, batch += window->in_height * area.row_bytes) {
        for (uint32_t y = 0; y < window->out_height; y++) {
            const midge_taps rows = midge_rows_inside(window, y);
            area.rows = rows.end - rows.first;
            for (uint32_t x = 0; x < window->out_width; x++, output += area.pixel_bytes) {
                const midge_taps columns = midge_columns_inside(window, x);
                area.columns = columns.end - columns.first;
                area.input = batch + rows.at * area.row_bytes + columns.at * area.pixel_bytes;
                if (area.rows != 0 && area.columns != 0) {
                    reduce(&area, output);
                }
            }
        }
    }
}

#define POOL(name, bytes)                                                                                              \
    static bool configure_##name(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, bytes);                                                                               \
    }                                                                                                                  \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        const midge_pool *op = record;                                                                                 \
        const midge_window *window = &op->base.window;                                                                 \
        run(net, op, bytes, midge_dsp_##name);                                                                         \
        midge_dsp_narrow(midge_address(net, op->base.output),                                                          \
                         op->channels * window->batches * window->out_height * window->out_width, bytes, op->low,      \
                         op->high);                                                                                    \
    }

POOL(average_s8, 1)
POOL(average_s16, 2)
POOL(max_s8, 1)
POOL(max_s16, 2)

const midge_kernel midge_dsp_average_pool_s8_kernel = {MIDGE_KERNEL_DSP_AVERAGE_POOL_S8, configure_average_s8,
                                                       execute_average_s8};
const midge_kernel midge_dsp_average_pool_s16_kernel = {MIDGE_KERNEL_DSP_AVERAGE_POOL_S16, configure_average_s16,
                                                        execute_average_s16};
const midge_kernel midge_dsp_max_pool_s8_kernel = {MIDGE_KERNEL_DSP_MAX_POOL_S8, configure_max_s8, execute_max_s8};
const midge_kernel midge_dsp_max_pool_s16_kernel = {MIDGE_KERNEL_DSP_MAX_POOL_S16, configure_max_s16, execute_max_s16};
