#include "../records/add.h"
#include "../fixedpoint.h"
#include "binary.h"
#include "elements.h"

static bool fits(const midge_net *net, const midge_add *op, uint32_t bytes)
{
    return midge_is_shift(op->a_scaling.shift) && midge_is_shift(op->b_scaling.shift) &&
           midge_is_shift(op->output_scaling.shift) && midge_binary_fits(net, &op->base, bytes, bytes);
}

MIDGE_INLINE int32_t term(int32_t x, const midge_scaling *scaling, uint32_t bytes)
{
    const int32_t headroom = bytes == 1 ? 1 << 20 : 1 << 15;
    return midge_rescale(midge_multiply32(x - scaling->zero, headroom), scaling->multiplier, scaling->shift);
}

MIDGE_INLINE void add_row(const midge_add *op, const midge_binary_loop *loop, const void *a, const void *b,
                          void *output, uint32_t bytes)
{
    const midge_scaling *scaling = &op->output_scaling;
    for (uint32_t i = 0; i < loop->count; i++) {
        const int32_t first = term(midge_get_element(a, i * loop->a_step, bytes), &op->a_scaling, bytes);
        const int32_t second = term(midge_get_element(b, i * loop->b_step, bytes), &op->b_scaling, bytes);
        const int32_t sum = midge_add32(first, midge_multiply32(second, op->b_sign));
        const int32_t scaled = midge_rescale(sum, scaling->multiplier, scaling->shift);
        const int32_t zero = scaling->zero;
        midge_set_element(output, i, bytes, midge_clamp(scaled, op->low - zero, op->high - zero) + zero);
    }
}

#define ADD(type, bytes)                                                                                               \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, bytes);                                                                               \
    }                                                                                                                  \
    static void row_##type(const void *record, const midge_binary_loop *loop, const void *a, const void *b,            \
                           void *output)                                                                               \
    {                                                                                                                  \
        add_row(record, loop, a, b, output, bytes);                                                                    \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_binary_run(net, record, bytes, bytes, row_##type);                                                       \
    }

ADD(s8, 1)
ADD(s16, 2)

const midge_kernel midge_add_s8_kernel = {MIDGE_KERNEL_ADD_S8, configure_s8, execute_s8};
const midge_kernel midge_add_s16_kernel = {MIDGE_KERNEL_ADD_S16, configure_s16, execute_s16};
