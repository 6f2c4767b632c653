#include "../../fixedpoint.h"
#include "../../micro/dsp/area.h"
#include "../../records/dsp_reduce.h"
#include "../elements.h"
#include "../lanes.h"

static bool fits(const midge_net *net, const midge_mean *op, uint32_t bytes)
{
    return midge_is_shift(op->output_scaling.shift) && midge_lanes_fit(net, &op->base, bytes, bytes, 1) &&
           (op->base.inner == 1 ? op->base.count >= 4 : op->base.inner >= 4 && op->base.count != 0);
}

static void put(const midge_mean *op, void *output, uint32_t index, uint32_t bytes, uint32_t sum)
{
    const midge_scaling *scaling = &op->output_scaling;
    const int32_t scaled = midge_rescale((int32_t)(sum + (uint32_t)op->bias), scaling->multiplier, scaling->shift);
    midge_set_saturated(output, index, bytes, scaled, scaling->zero);
}

/* Four lanes are summed side by side; or a lane of neighbouring elements, in four parts. */
static void run(const midge_net *net, const midge_mean *op, uint32_t bytes, midge_dsp_reduce *sum)
{
    const uint32_t count = op->base.count, inner = op->base.inner;
    const uint8_t *input = midge_address(net, op->base.input);
    void *output = midge_address(net, op->base.output);
    midge_dsp_area area = {input, 1, inner == 1 ? count / 4 : count, (inner == 1 ? 4 : inner) * bytes, 0, 4};
    uint32_t sums[4];
    for (uint32_t outer = 0; outer < op->base.outer; outer++, input += count * inner * bytes) {
        for (uint32_t lane = 0; lane < inner;) {
            const uint32_t first = inner == 1 || lane + 4 <= inner ? lane : inner - 4;
            area.input = input + first * bytes;
            sum(&area, sums);
            if (inner == 1) {
                sums[0] += sums[1] + sums[2] + sums[3];
                for (uint32_t i = count - count % 4; i < count; i++) {
                    sums[0] += (uint32_t)midge_get_element(input, i, bytes);
                }
            }
            for (; lane < first + 4 && lane < inner; lane++) {
                put(op, output, outer * inner + lane, bytes, sums[lane - first]);
            }
        }
    }
}

#define MEAN(type, bytes)                                                                                              \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, bytes);                                                                               \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        run(net, record, bytes, midge_dsp_sum_##type);                                                                 \
    }

MEAN(s8, 1)
MEAN(s16, 2)

const midge_kernel midge_dsp_mean_s8_kernel = {MIDGE_KERNEL_DSP_MEAN_S8, configure_s8, execute_s8};
const midge_kernel midge_dsp_mean_s16_kernel = {MIDGE_KERNEL_DSP_MEAN_S16, configure_s16, execute_s16};
