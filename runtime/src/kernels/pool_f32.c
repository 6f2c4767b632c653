#include "../records/pool_f32.h"
#include "../maths/exact.h"
#include "window.h"

typedef enum { AVERAGE, MAXIMUM, L2 } pooling;

static bool configure(const midge_net *net, const void *record)
{
    const midge_pool_f32 *op = record;
    return op->base.window.dilation_y == 1 && op->base.window.dilation_x == 1 &&
           midge_windowed_fits(net, &op->base, op->channels, 4, op->channels, 4);
}

MIDGE_INLINE void pool_pixel(const midge_net *net, const midge_pool_f32 *op, const midge_patch *patch, pooling kind)
{
    const float *input = midge_address(net, op->base.input);
    float *output = midge_address(net, op->base.output);
    const uint32_t channels = op->channels;
    const uint32_t rows = patch->rows.end - patch->rows.first;
    const uint32_t columns = patch->columns.end - patch->columns.first;
    const uint32_t row_skip = (op->base.window.in_width - columns) * channels;
    for (uint32_t c = 0; c < channels; c++) {
        float value = kind == MAXIMUM ? -MIDGE_INFINITY : 0.0f;
        uint32_t at = patch->in_pixel * channels + c;
        for (uint32_t y = rows; y != 0; y--, at += row_skip) {
            for (uint32_t x = columns; x != 0; x--, at += channels) {
                const float term = kind == L2 ? midge_fmul(input[at], input[at]) : input[at];
                value = kind == MAXIMUM ? midge_fmax(value, term) : midge_fadd(value, term);
            }
        }
        value = kind == MAXIMUM ? value : midge_fdiv(value, (float)(rows * columns));
        output[patch->out_pixel * channels + c] =
            midge_fclamp(kind == L2 ? midge_sqrt(value) : value, op->low, op->high);
    }
}

#define POOL(name, kind)                                                                                               \
    static void name##_pixel(const midge_net *net, const void *record, const midge_patch *patch)                       \
    {                                                                                                                  \
        pool_pixel(net, record, patch, kind);                                                                          \
    }                                                                                                                  \
    static void name(const midge_net *net, const void *record)                                                         \
    {                                                                                                                  \
        midge_for_each_patch(net, record, name##_pixel);                                                               \
    }

POOL(average, AVERAGE)
POOL(maximum, MAXIMUM)
POOL(l2, L2)

const midge_kernel midge_average_pool_f32_kernel = {MIDGE_KERNEL_AVERAGE_POOL_F32, configure, average};
const midge_kernel midge_max_pool_f32_kernel = {MIDGE_KERNEL_MAX_POOL_F32, configure, maximum};
const midge_kernel midge_l2_pool_f32_kernel = {MIDGE_KERNEL_L2_POOL_F32, configure, l2};
