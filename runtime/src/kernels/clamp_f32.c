#include "../float32.h"
#include "../records/clamp.h"
#include "unary.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_unary_fits(net, record, 4, 4);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_clamp_f32 *op = record;
    const float *input = midge_address(net, op->base.input);
    float *output = midge_address(net, op->base.output);
    const float low = op->low, high = op->high;
    for (uint32_t i = 0; i < op->base.count; i++) {
        output[i] = midge_fclamp(input[i], low, high);
    }
}

const midge_kernel midge_clamp_f32_kernel = {MIDGE_KERNEL_CLAMP_F32, configure, execute};
