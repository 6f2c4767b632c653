#include "../../fixedpoint.h"
#include "../../micro/scalar/reduce.h"
#include "../../records/scalar_reduce.h"
#include "../elements.h"
#include "../lanes.h"

/* Four lanes at a time. The last four may overlap those before; they are then summed twice, but stored once. */
MIDGE_INLINE void mean(const midge_net *net, const midge_mean *op, uint32_t bytes, midge_scalar_sum_function *sum)
{
    const midge_scaling *scaling = &op->output_scaling;
    const uint32_t inner = op->base.inner, step = inner * bytes;
    const uint8_t *input = midge_address(net, op->base.input);
    uint8_t *output = midge_address(net, op->base.output);
    for (uint32_t outer = op->base.outer; outer != 0; outer--, input += op->base.count * step, output += step) {
        for (uint32_t i = 0; i < inner;) {
            const uint32_t first = i < inner - 4 ? i : inner - 4;
            int32_t sums[4];
            sums[0] = sums[1] = sums[2] = sums[3] = op->bias;
            sum(input + first * bytes, op->base.count, step, sums);
            for (; i < first + 4; i++) {
                const int32_t scaled = midge_rescale(sums[i - first], scaling->multiplier, scaling->shift);
                midge_set_saturated(output, i, bytes, scaled, scaling->zero);
            }
        }
    }
}

#define MEAN(type, bytes)                                                                                              \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        const midge_mean *op = record;                                                                                 \
        return op->base.inner >= 4 && midge_is_shift(op->output_scaling.shift) &&                                      \
               midge_lanes_fit(net, &op->base, bytes, bytes, 1);                                                       \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        mean(net, record, bytes, midge_scalar_sum_##type);                                                             \
    }

MEAN(s8, 1)
MEAN(s16, 2)

const midge_kernel midge_scalar_mean_s8_kernel = {MIDGE_KERNEL_SCALAR_MEAN_S8, configure_s8, execute_s8};
const midge_kernel midge_scalar_mean_s16_kernel = {MIDGE_KERNEL_SCALAR_MEAN_S16, configure_s16, execute_s16};
