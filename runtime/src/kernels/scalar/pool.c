#include "../../fixedpoint.h"
#include "../../micro/scalar/reduce.h"
#include "../../records/scalar_reduce.h"
#include "../elements.h"
#include "../window.h"

#define MAX_TAPS 0xFFFFu /* so that a sum of int16 values fits in int32 */

static bool fits(const midge_net *net, const midge_pool *op, uint32_t bytes)
{
    const midge_window *window = &op->base.window;
    return (uint32_t)window->height * window->width <= MAX_TAPS && window->dilation_y == 1 && window->dilation_x == 1 &&
           op->channels >= 4 && midge_windowed_fits(net, &op->base, op->channels, bytes, op->channels, bytes);
}

/* Rounds ties away from zero. Most counts are powers of two, which spares Armv6-M a library call. */
MIDGE_INLINE int32_t rounded_mean(int32_t sum, uint32_t count, uint32_t bits)
{
    const uint32_t raised = (uint32_t)(sum < 0 ? -sum : sum) + count / 2;
    const int32_t magnitude = (int32_t)(count <= 1u << bits ? raised >> bits : raised / count);
    return sum < 0 ? -magnitude : magnitude;
}

/* The last four channels may overlap those before; they are then summed twice, but stored once. */
MIDGE_INLINE void average_pixel(const midge_net *net, const midge_pool *op, const midge_patch *patch, uint32_t bytes)
{
    const uint32_t channels = op->channels, step = channels * bytes;
    const uint32_t columns = patch->columns.end - patch->columns.first;
    const uint32_t rows = columns != 0 ? patch->rows.end - patch->rows.first : 0;
    const uint32_t count = rows * columns, row_bytes = op->base.window.in_width * step;
    const uint32_t run = columns == op->base.window.in_width ? rows : 1; /* whole rows follow one another */
    const uint8_t *input = (const uint8_t *)midge_address(net, op->base.input) + patch->in_pixel * step;
    uint8_t *output = (uint8_t *)midge_address(net, op->base.output) + patch->out_pixel * step;
    uint32_t bits = 0;
    while (2u << bits <= count) {
        bits++;
    }
    for (uint32_t c = 0; c < channels;) {
        const uint32_t first = c < channels - 4 ? c : channels - 4;
        int32_t sums[4];
        sums[0] = sums[1] = sums[2] = sums[3] = 0;
        for (uint32_t y = 0; y < rows; y += run) {
            (bytes == 1 ? midge_scalar_sum_s8 : midge_scalar_sum_s16)(input + y * row_bytes + first * bytes,
                                                                      run * columns, step, sums);
        }
        for (; c < first + 4; c++) {
            midge_set_element(output, c, bytes,
                              midge_clamp(rounded_mean(sums[c - first], count, bits), op->low, op->high));
        }
    }
}

/* Four taps in the first pass, and then three with the output so far. A short pass repeats a tap. */
MIDGE_INLINE void max_pixel(const midge_net *net, const midge_pool *op, const midge_patch *patch, uint32_t bytes)
{
    midge_scalar_max_function *const pass = bytes == 1 ? midge_scalar_max_s8 : midge_scalar_max_s16;
    const uint32_t step = op->channels * bytes;
    const uint32_t rows = patch->rows.end - patch->rows.first, columns = patch->columns.end - patch->columns.first;
    const uint8_t *input = (const uint8_t *)midge_address(net, op->base.input) + patch->in_pixel * step;
    midge_scalar_greatest of;
    of.pixels[0] = of.pixels[1] = of.pixels[2] = of.pixels[3] = input;
    of.output = (uint8_t *)midge_address(net, op->base.output) + patch->out_pixel * step;
    of.bytes = step;
    of.low = op->low;
    of.high = rows * columns != 0 ? op->high : op->low;
    uint32_t taken = 0;
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t x = 0; x < columns; x++) {
            if (taken == 4) {
                pass(&of);
                of.pixels[0] = of.output;
                taken = 1;
            }
            of.pixels[taken++] = input + (y * op->base.window.in_width + x) * step;
        }
    }
    pass(&of);
}

static bool configure_s8(const midge_net *net, const void *record)
{
    return fits(net, record, 1);
}

static bool configure_s16(const midge_net *net, const void *record)
{
    return fits(net, record, 2);
}

#define POOL(kind, type, bytes)                                                                                        \
    static void kind##_##type##_pixel(const midge_net *net, const void *record, const midge_patch *patch)              \
    {                                                                                                                  \
        kind##_pixel(net, record, patch, bytes);                                                                       \
    }                                                                                                                  \
    static void kind##_##type(const midge_net *net, const void *record)                                                \
    {                                                                                                                  \
        midge_for_each_patch(net, record, kind##_##type##_pixel);                                                      \
    }

POOL(average, s8, 1)
POOL(average, s16, 2)
POOL(max, s8, 1)
POOL(max, s16, 2)

const midge_kernel midge_scalar_average_pool_s8_kernel = {MIDGE_KERNEL_SCALAR_AVERAGE_POOL_S8, configure_s8,
                                                          average_s8};
const midge_kernel midge_scalar_average_pool_s16_kernel = {MIDGE_KERNEL_SCALAR_AVERAGE_POOL_S16, configure_s16,
                                                           average_s16};
const midge_kernel midge_scalar_max_pool_s8_kernel = {MIDGE_KERNEL_SCALAR_MAX_POOL_S8, configure_s8, max_s8};
const midge_kernel midge_scalar_max_pool_s16_kernel = {MIDGE_KERNEL_SCALAR_MAX_POOL_S16, configure_s16, max_s16};
