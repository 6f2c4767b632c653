#include "add_element.h"
#include "binary.h"
#include "elements.h"

static bool fits(const midge_net *net, const midge_add *op, uint32_t bytes)
{
    return midge_add_shifts_fit(op) && midge_binary_fits(net, &op->base, bytes, bytes);
}

MIDGE_INLINE void add_row(const midge_add *op, const midge_binary_loop *loop, const void *a, const void *b,
                          void *output, uint32_t bytes)
{
    for (uint32_t i = 0; i < loop->count; i++) {
        const int32_t first = midge_get_element(a, i * loop->a_step, bytes);
        const int32_t second = midge_get_element(b, i * loop->b_step, bytes);
        midge_set_element(output, i, bytes, midge_add_element(op, first, second, bytes));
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
