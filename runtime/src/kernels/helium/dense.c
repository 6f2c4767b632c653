/* A dense layer of one pixel. */
#include "../../micro/helium/gemv.h"
#include "../../records/helium_dense.h"
#include "common.h"

static bool fits(const midge_net *net, const midge_helium_dense *op, uint32_t in_bytes, uint32_t out_bytes)
{
    const midge_packed_conv *conv = &op->base;
    if (!midge_conv_fits(net, conv, in_bytes, out_bytes)) {
        return false;
    }
    const uint32_t tiles = (conv->out_channels + 7) / 8;
    const uint32_t tile_words = 8 + 2 * midge_helium_filter_bytes(conv->in_channels, in_bytes);
    return midge_constant(net, op->packed, midge_product(tiles, tile_words), 4) &&
           midge_constant(net, op->scales, op->shares_scales ? 1 : tiles, MIDGE_HELIUM_GEMV_SCALE_BYTES);
}

static void run(const midge_net *net, const midge_helium_dense *op, midge_helium_gemv_function *gemv)
{
    const midge_packed_conv *conv = &op->base;
    const midge_helium_gemv job = {
        .output = midge_address(net, conv->base.output),
        .depth = conv->in_channels,
        .packed = midge_address(net, op->packed),
        .input = midge_address(net, conv->base.input),
        .scales = midge_address(net, op->scales),
        .channels = conv->out_channels,
        .zero = conv->output_zero,
        .rewind = op->shares_scales ? MIDGE_HELIUM_GEMV_SCALE_BYTES : 0,
        .range = midge_helium_range_of(conv, op->is_short),
    };
    gemv(&job);
}

#define DENSE(name, ID, in_bytes, out_bytes)                                                                           \
    static bool configure_##name(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, in_bytes, out_bytes);                                                                 \
    }                                                                                                                  \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        run(net, record, midge_helium_gemv_##name);                                                                    \
    }                                                                                                                  \
    const midge_kernel midge_helium_dense_##name##_kernel = {MIDGE_KERNEL_HELIUM_DENSE_##ID, configure_##name,         \
                                                             execute_##name}

DENSE(s8_fast, S8_FAST, 1, 1);
DENSE(s8, S8, 1, 1);
DENSE(s8_s16, S8_S16, 1, 2);
DENSE(s16, S16, 2, 2);
