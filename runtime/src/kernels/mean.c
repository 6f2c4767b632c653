#include "../records/mean.h"
#include "../fixedpoint.h"
#include "elements.h"
#include "lanes.h"

MIDGE_INLINE void mean_lane(const midge_mean *op, const void *input, void *output, uint32_t bytes)
{
    const uint32_t step = op->base.inner, end = op->base.count * step;
    int32_t sum = op->bias;
    for (uint32_t at = 0; at != end; at += step) {
        sum = midge_add32(sum, midge_get_element(input, at, bytes));
    }
    const int32_t scaled = midge_rescale(sum, op->output_scaling.multiplier, op->output_scaling.shift);
    midge_set_saturated(output, 0, bytes, scaled, op->output_scaling.zero);
}

#define MEAN(type, bytes)                                                                                              \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        const midge_mean *op = record;                                                                                 \
        return midge_is_shift(op->output_scaling.shift) && midge_lanes_fit(net, &op->base, bytes, bytes, 1);           \
    }                                                                                                                  \
    static void lane_##type(const midge_net *net, const void *record, const void *input, void *output)                 \
    {                                                                                                                  \
        (void)net;                                                                                                     \
        mean_lane(record, input, output, bytes);                                                                       \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_for_each_lane(net, record, bytes, bytes, 1, lane_##type);                                                \
    }

MEAN(s8, 1)
MEAN(s16, 2)

const midge_kernel midge_mean_s8_kernel = {MIDGE_KERNEL_MEAN_S8, configure_s8, execute_s8};
const midge_kernel midge_mean_s16_kernel = {MIDGE_KERNEL_MEAN_S16, configure_s16, execute_s16};
