#include "../../micro/scalar/pairs.h"
#include "../../records/scalar_conv.h"

#include <stddef.h>

typedef char gather_knows_where_the_zero_is[offsetof(midge_packed_conv, input_zero) == 46 ? 1 : -1];

static const uint8_t *multiply(const midge_tile *patches)
{
    const midge_scalar_tiled *op = (const midge_scalar_tiled *)patches->op;
    midge_scalar_tile tile;
    midge_scalar_tile_of(&tile, op);
    tile.constants = patches->packed;
    tile.inputs = patches->scratch;
    tile.steps = (patches->depth + 3) / 4;
    tile.output = (int8_t *)patches->output;
    tile.channel_step = 1;
    tile.pixels = patches->pixels;
    tile.channels = op->base.group_out_channels;
    return midge_scalar_pairs(&tile);
}

static const midge_tiling tiling = {midge_scalar_gather_pairs, multiply, 1, 1};

/* Channels differ in size by their outliers, so each is found from the one before. */
static bool channels_fit(const midge_net *net, const midge_tiled_conv *op, uint32_t steps)
{
    if (!midge_constant(net, op->packed, 1, 4)) {
        return false;
    }
    const uint8_t *packed = midge_address(net, op->packed);
    uint32_t at = 0;
    for (uint32_t c = 0; c < op->base.out_channels; c++, at += sizeof(midge_scalar_tail)) {
        at += 4 + 4 * steps;
        for (uint32_t passed = 0;; passed += packed[at++] / 2u) {
            if (passed > 2 * steps || !midge_constant(net, op->packed, at / 4 + 3, 4)) {
                return false;
            }
            if (packed[at] < 2) {
                break;
            }
        }
        at = (at | 3) + 1;
        if (!midge_scalar_tail_is_sane((const void *)(packed + at))) {
            return false;
        }
    }
    return true;
}

static bool configure(const midge_net *net, const void *record)
{
    const midge_tiled_conv *op = record;
    if (op->tile_pixels != MIDGE_SCALAR_PIXELS || !midge_tiled_conv_fits(net, op, &tiling)) {
        return false;
    }
    const uint32_t steps = (midge_conv_depth(&op->base) + 3) / 4;
    return midge_writable(net, op->scratch, steps, MIDGE_SCALAR_PAIRS_BLOCK) && channels_fit(net, op, steps);
}

static void execute(const midge_net *net, const void *record)
{
    midge_for_each_tile(net, record, &tiling);
}

const midge_kernel midge_scalar_conv_s8_kernel = {MIDGE_KERNEL_SCALAR_CONV_S8, configure, execute};
