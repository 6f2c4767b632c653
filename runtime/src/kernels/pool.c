#include "../records/pool.h"
#include "../fixedpoint.h"
#include "elements.h"
#include "window.h"

#define MAX_TAPS 0xFFFFu /* so that a sum of int16 values fits in int32 */

static bool fits(const midge_net *net, const midge_pool *op, uint32_t bytes)
{
    const midge_window *window = &op->base.window;
    return (uint32_t)window->height * window->width <= MAX_TAPS && window->dilation_y == 1 && window->dilation_x == 1 &&
           midge_windowed_fits(net, &op->base, op->channels, bytes, op->channels, bytes);
}

static bool configure_s8(const midge_net *net, const void *record)
{
    return fits(net, record, 1);
}

static bool configure_s16(const midge_net *net, const void *record)
{
    return fits(net, record, 2);
}

static int32_t rounded_mean(int32_t sum, uint32_t count)
{
    const int32_t magnitude = (int32_t)(((uint32_t)(sum < 0 ? -sum : sum) + count / 2) / (count != 0 ? count : 1));
    return sum < 0 ? -magnitude : magnitude;
}

MIDGE_INLINE void pool_pixel(const midge_net *net, const midge_pool *op, const midge_patch *patch, uint32_t bytes,
                             bool average)
{
    const void *input = midge_address(net, op->base.input);
    void *output = midge_address(net, op->base.output);
    const uint32_t channels = op->channels;
    const uint32_t rows = patch->rows.end - patch->rows.first;
    const uint32_t columns = patch->columns.end - patch->columns.first;
    const uint32_t row_skip = (op->base.window.in_width - columns) * channels;
    for (uint32_t c = 0; c < channels; c++) {
        int32_t value = average ? 0 : INT16_MIN;
        uint32_t at = patch->in_pixel * channels + c;
        for (uint32_t y = rows; y != 0; y--, at += row_skip) {
            for (uint32_t x = columns; x != 0; x--, at += channels) {
                const int32_t element = midge_get_element(input, at, bytes);
                if (average) {
                    value += element;
                } else if (element > value) {
                    value = element;
                }
            }
        }
        value = average ? rounded_mean(value, rows * columns) : value;
        midge_set_element(output, patch->out_pixel * channels + c, bytes, midge_clamp(value, op->low, op->high));
    }
}

#define POOL(name, bytes, average)                                                                                     \
    static void name##_pixel(const midge_net *net, const void *record, const midge_patch *patch)                       \
    {                                                                                                                  \
        pool_pixel(net, record, patch, bytes, average);                                                                \
    }                                                                                                                  \
    static void name(const midge_net *net, const void *record)                                                         \
    {                                                                                                                  \
        midge_for_each_patch(net, record, name##_pixel);                                                               \
    }

POOL(average_s8, 1, true)
POOL(average_s16, 2, true)
POOL(max_s8, 1, false)
POOL(max_s16, 2, false)

const midge_kernel midge_average_pool_s8_kernel = {MIDGE_KERNEL_AVERAGE_POOL_S8, configure_s8, average_s8};
const midge_kernel midge_average_pool_s16_kernel = {MIDGE_KERNEL_AVERAGE_POOL_S16, configure_s16, average_s16};
const midge_kernel midge_max_pool_s8_kernel = {MIDGE_KERNEL_MAX_POOL_S8, configure_s8, max_s8};
const midge_kernel midge_max_pool_s16_kernel = {MIDGE_KERNEL_MAX_POOL_S16, configure_s16, max_s16};
