#include "../records/clamp.h"
#include "../fixedpoint.h"
#include "elements.h"
#include "unary.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_clamp_integer *op = record;
    return midge_is_element_size(op->element_bytes) &&
           midge_unary_fits(net, &op->base, op->element_bytes, op->element_bytes);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_clamp_integer *op = record;
    const void *input = midge_address(net, op->base.input);
    void *output = midge_address(net, op->base.output);
    const uint32_t count = op->base.count, bytes = op->element_bytes;
    const int32_t low = op->low, high = op->high;
    for (uint32_t i = 0; i < count; i++) {
        midge_set_element(output, i, bytes, midge_clamp(midge_get_element(input, i, bytes), low, high));
    }
}

const midge_kernel midge_clamp_integer_kernel = {MIDGE_KERNEL_CLAMP_INTEGER, configure, execute};
