#include "../float32.h"
#include "../records/cumsum.h"
#include "lanes.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_lanes_fit(net, record, 4, 4, ((const midge_lanes *)record)->count);
}

static void sum_lane(const midge_net *net, const void *record, const void *input, void *output)
{
    (void)net;
    const midge_cumsum *op = record;
    float sum = 0.0f;
    for (uint32_t i = 0; i < op->base.count; i++) {
        const uint32_t at = (op->reverse ? op->base.count - 1 - i : i) * op->base.inner;
        const float before = sum;
        sum = midge_fadd(sum, ((const float *)input)[at]);
        ((float *)output)[at] = op->exclusive ? before : sum;
    }
}

static void execute(const midge_net *net, const void *record)
{
    midge_for_each_lane(net, record, 4, 4, ((const midge_lanes *)record)->count, sum_lane);
}

const midge_kernel midge_cumsum_f32_kernel = {MIDGE_KERNEL_CUMSUM_F32, configure, execute};
