#include "../float32.h"
#include "svdf.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_svdf_fits(net, record, sizeof(float), sizeof(float));
}

static void execute(const midge_net *net, const void *record)
{
    const midge_svdf_f32 *op = record;
    const float *newest = midge_address(net, op->base.newest), *bias = midge_address(net, op->base.bias);
    float *history = midge_address(net, op->base.history), *output = midge_address(net, op->base.output);
    for (uint32_t batch = 0; batch < op->base.batches; batch++) {
        const float *weights = midge_address(net, op->base.weights);
        for (uint32_t unit = 0; unit < op->base.units; unit++) {
            float sum = bias[unit];
            for (uint32_t filter = 0; filter < op->base.rank; filter++) {
                for (uint32_t left = op->base.length; left-- != 0; history++) {
                    *history = left != 0 ? history[1] : *newest++;
                    sum = midge_fadd(sum, midge_fmul(*history, *weights++));
                }
            }
            *output++ = midge_fclamp(sum, op->low, op->high);
        }
    }
}

const midge_kernel midge_svdf_f32_kernel = {MIDGE_KERNEL_SVDF_F32, configure, execute};
