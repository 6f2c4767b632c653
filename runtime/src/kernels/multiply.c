#include "../records/multiply.h"
#include "../fixedpoint.h"
#include "binary.h"
#include "elements.h"

MIDGE_INLINE void multiply_row(const midge_multiply *op, const midge_binary_loop *loop, const void *a, const void *b,
                               void *output, uint32_t bytes)
{
    const midge_scaling scaling = op->output_scaling;
    const int32_t low = op->low - scaling.zero, high = op->high - scaling.zero;
    for (uint32_t i = 0; i < loop->count; i++) {
        const int32_t product = midge_multiply32(midge_get_element(a, i * loop->a_step, bytes) - op->a_zero,
                                                 midge_get_element(b, i * loop->b_step, bytes) - op->b_zero);
        const int32_t scaled = midge_rescale(product, scaling.multiplier, scaling.shift);
        midge_set_element(output, i, bytes, midge_clamp(scaled, low, high) + scaling.zero);
    }
}

#define MULTIPLY(type, bytes)                                                                                          \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        const midge_multiply *op = record;                                                                             \
        return midge_is_shift(op->output_scaling.shift) && midge_binary_fits(net, &op->base, bytes, bytes);            \
    }                                                                                                                  \
    static void row_##type(const void *record, const midge_binary_loop *loop, const void *a, const void *b,            \
                           void *output)                                                                               \
    {                                                                                                                  \
        multiply_row(record, loop, a, b, output, bytes);                                                               \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_binary_run(net, record, bytes, bytes, row_##type);                                                       \
    }

MULTIPLY(s8, 1)
MULTIPLY(s16, 2)

const midge_kernel midge_multiply_s8_kernel = {MIDGE_KERNEL_MULTIPLY_S8, configure_s8, execute_s8};
const midge_kernel midge_multiply_s16_kernel = {MIDGE_KERNEL_MULTIPLY_S16, configure_s16, execute_s16};
