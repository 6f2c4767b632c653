/* The mean along one axis: across channels if there are any, or else along the axis itself. */
#include "../../fixedpoint.h"
#include "../../micro/helium/reduce.h"
#include "../../records/helium_reduce.h"
#include "../elements.h"
#include "../lanes.h"

MIDGE_INLINE void run(const midge_net *net, const midge_mean *op, uint32_t bytes)
{
    const midge_scaling *scaling = &op->output_scaling;
    const int32_t greatest = bytes == 1 ? INT8_MAX : INT16_MAX, zero = scaling->zero;
    const uint8_t *input = midge_address(net, op->base.input);
    void *output = midge_address(net, op->base.output);
    const uint32_t count = op->base.count, inner = op->base.inner;
    if (inner == 1) {
        for (uint32_t i = 0; i < op->base.outer; i++, input += count * bytes) {
            const int32_t sum = (bytes == 1 ? midge_helium_sum_s8 : midge_helium_sum_s16)(op->bias, input, count);
            const int32_t scaled = midge_rescale(sum, scaling->multiplier, scaling->shift);
            midge_set_element(output, i, bytes, midge_clamp(scaled, -greatest - 1 - zero, greatest - zero) + zero);
        }
        return;
    }
    const midge_helium_reduction job = {
        .output = output,
        .input = input,
        .pixels = op->base.outer,
        .column_step = inner * bytes,
        .row_skip = 0,
        .rows = 1,
        .columns = count,
        .channels = inner,
        .in_step = count * inner * bytes,
        .low = -greatest - 1,
        .high = greatest,
        .multiplier = scaling->multiplier,
        .right_shift = scaling->shift < 0 ? scaling->shift : 0,
        .left_shift = scaling->shift > 0 ? scaling->shift : 0,
        .bias = op->bias,
        .zero = zero,
    };
    (bytes == 1 ? midge_helium_mean_s8 : midge_helium_mean_s16)(&job);
}

#define MEAN(type, ID, bytes)                                                                                          \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        const midge_mean *op = record;                                                                                 \
        return midge_is_shift(op->output_scaling.shift) && midge_lanes_fit(net, &op->base, bytes, bytes, 1);           \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        run(net, record, bytes);                                                                                       \
    }                                                                                                                  \
    const midge_kernel midge_helium_mean_##type##_kernel = {MIDGE_KERNEL_HELIUM_MEAN_##ID, configure_##type,           \
                                                            execute_##type}

MEAN(s8, S8, 1);
MEAN(s16, S16, 2);
