#include "../../fixedpoint.h"
#include "../../records/scalar_depthwise.h"
#include "factors.h"
#include "table.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_scalar_exact_conv *op = record;
    const midge_packed_conv *conv = &op->base.base;
    return midge_scalar_factors_fit(net, op) && midge_scalar_table_fits(net, &op->base, 2, op->output_bytes) &&
           midge_constant(net, op->base.packed, midge_product(conv->out_channels, midge_conv_depth(conv)), 1) &&
           midge_constant(net, op->bias, conv->out_channels, 4);
}

static void compute(const midge_net *net, const void *record, uint32_t first, uint32_t pixels)
{
    const midge_scalar_exact_conv *op = record;
    const midge_packed_conv *conv = &op->base.base;
    const int32_t *bias = midge_address(net, op->bias);
    midge_scalar_channel channel = {midge_address(net, op->base.packed), midge_address(net, op->base.scratch),
                                    (uint32_t)conv->base.window.height * conv->base.window.width, 0,
                                    midge_address(net, conv->base.input)};
    midge_scalar_cursor cursor;
    midge_scalar_cursor_of(&cursor, net, op);
    cursor.factor_step = 0;
    cursor.output = (uint8_t *)midge_address(net, conv->base.output) + first * conv->out_channels * cursor.output_bytes;
    cursor.output_step = conv->out_channels;
    for (; channel.offset != 2 * conv->in_channels; channel.offset += 2) {
        for (uint32_t left = op->base.group_out_channels; left != 0; left--, bias++) {
            int32_t sums[MIDGE_SCALAR_PIXELS];
            midge_scalar_taps_s16(&channel, sums);
            for (uint32_t i = 0; i < MIDGE_SCALAR_PIXELS; i++) {
                sums[i] = midge_add32(sums[i], *bias);
            }
            midge_scalar_rescale(&cursor, sums, pixels);
            channel.weights += channel.taps;
            cursor.multiplier += op->factor_step;
            cursor.shift += op->factor_step;
            cursor.output += cursor.output_bytes;
        }
    }
}

static void execute(const midge_net *net, const void *record)
{
    midge_scalar_for_each_table(net, record, 2, compute);
}

const midge_kernel midge_scalar_depthwise_s16_kernel = {MIDGE_KERNEL_SCALAR_DEPTHWISE_S16, configure, execute};
