#include "../binary.h"
#include "../../micro/scalar/blend.h"
#include "../../records/scalar_binary.h"
#include "../add_element.h"
#include "../elements.h"

typedef int32_t exact_function(const void *record, int32_t a, int32_t b);

MIDGE_INLINE void set_estimate(midge_scalar_blend *blend, const midge_scalar_estimate *estimate, int32_t low,
                               int32_t high)
{
    blend->offset = (uint32_t)estimate->offset - ((uint32_t)low << estimate->fraction_bits);
    blend->limit = (uint32_t)(high - low + 1) << estimate->fraction_bits;
    blend->certain_bits = estimate->certain_bits;
    blend->a_factor = estimate->a_factor;
    blend->b_factor = estimate->b_factor;
    blend->a_fine = estimate->a_fine;
    blend->b_fine = estimate->b_fine;
    blend->fraction_bits = estimate->fraction_bits;
    blend->low = low;
    blend->high = high;
}

/* Where the microkernel stops short, one output is computed exactly. */
MIDGE_INLINE void run(midge_scalar_blend *at, const void *record, const midge_binary_loop *loop, uint32_t bytes,
                      midge_scalar_blend_function *estimated, exact_function *exact)
{
    at->a_step = loop->a_step * bytes;
    at->b_step = loop->b_step * bytes;
    at->end = at->output + loop->count * bytes;
    while (at->output != at->end) {
        estimated(at);
        if (at->output != at->end) {
            const int32_t value = exact(record, midge_get_element(at->a, 0, bytes), midge_get_element(at->b, 0, bytes));
            midge_set_element(at->output, 0, bytes, value);
            at->a += at->a_step;
            at->b += at->b_step;
            at->output += bytes;
        }
    }
}

static int32_t exact_add_s8(const void *record, int32_t a, int32_t b)
{
    return midge_add_element(record, a, b, 1);
}

static int32_t exact_add_s16(const void *record, int32_t a, int32_t b)
{
    return midge_add_element(record, a, b, 2);
}

static int32_t exact_multiply_s8(const void *record, int32_t a, int32_t b)
{
    const midge_multiply *op = record;
    const midge_scaling *scaling = &op->output_scaling;
    const int32_t product = midge_multiply32(a - op->a_zero, b - op->b_zero);
    const int32_t scaled = midge_rescale(product, scaling->multiplier, scaling->shift);
    return midge_clamp(scaled, op->low - scaling->zero, op->high - scaling->zero) + scaling->zero;
}

static bool shifts_fit_multiply(const midge_multiply *op)
{
    return midge_is_shift(op->output_scaling.shift);
}

#define BLEND(name, bytes, shifts_fit)                                                                                 \
    static bool configure_##name(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        const midge_scalar_##name *op = record;                                                                        \
        return op->estimate.fraction_bits < 32 && shifts_fit(&op->base) &&                                             \
               midge_binary_fits(net, &op->base.base, bytes, bytes);                                                   \
    }                                                                                                                  \
    static void row_##name(const void *record, const midge_binary_loop *loop, const void *a, const void *b,            \
                           void *output)                                                                               \
    {                                                                                                                  \
        const midge_scalar_##name *op = record;                                                                        \
        midge_scalar_blend blend;                                                                                      \
        blend.a = a;                                                                                                   \
        blend.b = b;                                                                                                   \
        blend.output = output;                                                                                         \
        set_estimate(&blend, &op->estimate, op->base.low, op->base.high);                                              \
        run(&blend, record, loop, bytes, midge_scalar_blend_##name, exact_##name);                                     \
    }                                                                                                                  \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_binary_run(net, record, bytes, bytes, row_##name);                                                       \
    }

BLEND(add_s8, 1, midge_add_shifts_fit)
BLEND(add_s16, 2, midge_add_shifts_fit)
BLEND(multiply_s8, 1, shifts_fit_multiply)

const midge_kernel midge_scalar_add_s8_kernel = {MIDGE_KERNEL_SCALAR_ADD_S8, configure_add_s8, execute_add_s8};
const midge_kernel midge_scalar_add_s16_kernel = {MIDGE_KERNEL_SCALAR_ADD_S16, configure_add_s16, execute_add_s16};
const midge_kernel midge_scalar_multiply_s8_kernel = {MIDGE_KERNEL_SCALAR_MULTIPLY_S8, configure_multiply_s8,
                                                      execute_multiply_s8};
