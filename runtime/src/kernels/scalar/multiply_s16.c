#include "../../fixedpoint.h"
#include "../../micro/scalar/products.h"
#include "../../records/scalar_binary.h"
#include "../binary.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_multiply *op = record;
    const midge_scaling *scaling = &op->output_scaling;
    return op->a_zero == 0 && op->b_zero == 0 && op->low <= op->high && scaling->multiplier >= 0 &&
           scaling->shift < 0 && midge_is_shift(scaling->shift) && midge_binary_fits(net, &op->base, 2, 2);
}

static void row(const void *record, const midge_binary_loop *loop, const void *a, const void *b, void *output)
{
    const midge_multiply *op = record;
    const midge_scalar_products products = {
        .a = a,
        .b = b,
        .output = output,
        .a_step = loop->a_step,
        .b_step = loop->b_step,
        .end = (int16_t *)output + loop->count,
        .multiplier = op->output_scaling.multiplier,
        .low = op->low,
        .high = op->high,
        .right_shift = -op->output_scaling.shift,
        .zero = op->output_scaling.zero,
    };
    midge_scalar_multiply_halfwords(&products);
}

static void execute(const midge_net *net, const void *record)
{
    midge_binary_run(net, record, 2, 2, row);
}

const midge_kernel midge_scalar_multiply_s16_kernel = {MIDGE_KERNEL_SCALAR_MULTIPLY_S16, configure, execute};
