/* What the Helium convolution kernels share. */
#ifndef MIDGE_HELIUM_COMMON_H
#define MIDGE_HELIUM_COMMON_H

#include "../../micro/helium/finish.h"
#include "../../micro/helium/steps.h"
#include "../conv_tiled.h"

/* As midge_tiled_conv_fits; also, a tile is no longer than a row. */
static inline bool midge_helium_conv_fits(const midge_net *net, const midge_tiled_conv *op, uint32_t in_bytes,
                                          uint32_t out_bytes)
{
    const midge_tiling tiling = {NULL, NULL, (uint8_t)in_bytes, (uint8_t)out_bytes};
    return midge_tiled_conv_fits(net, op, &tiling) && op->tile_pixels <= op->base.base.window.out_width;
}

MIDGE_INLINE midge_helium_range midge_helium_range_of(const midge_packed_conv *op, uint32_t is_short)
{
    const midge_helium_range range = {op->low, op->high, is_short};
    return range;
}

/* A word of padding. */
MIDGE_INLINE uint32_t midge_helium_padding(const midge_packed_conv *op, uint32_t in_bytes)
{
    return in_bytes == 1 ? (uint8_t)op->input_zero * 0x01010101u : (uint16_t)op->input_zero * 0x00010001u;
}

#endif
