/* The exact rescale of 32-bit sums to int8 or int16, for the kernels that do not estimate it. */
#ifndef MIDGE_SCALAR_FACTORS_H
#define MIDGE_SCALAR_FACTORS_H

#include "../../records/scalar_factors.h"
#include "../conv.h"

/* Whether the factors lie in the image, with shifts that midge_scalar_rescale takes. */
bool midge_scalar_factors_fit(const midge_net *net, const midge_scalar_exact_conv *op);

/* Where the factor of the first output is, and where that output goes. Steps are in elements. */
typedef struct {
    const int32_t *multiplier;
    const int8_t *shift;
    uint32_t factor_step;
    uint8_t *output;
    uint32_t output_step;
    uint32_t output_bytes;
    bool wide;
    int32_t zero, low, high; /* the clamp is less the zero point */
} midge_scalar_cursor;

MIDGE_INLINE void midge_scalar_cursor_of(midge_scalar_cursor *cursor, const midge_net *net,
                                         const midge_scalar_exact_conv *op)
{
    const midge_packed_conv *conv = &op->base.base;
    cursor->multiplier = midge_address(net, op->multipliers);
    cursor->shift = midge_address(net, op->shifts);
    cursor->factor_step = op->factor_step;
    cursor->output_bytes = op->output_bytes;
    cursor->wide = op->wide;
    cursor->zero = conv->output_zero;
    cursor->low = conv->low - conv->output_zero;
    cursor->high = conv->high - conv->output_zero;
}

/* Stores `count` >= 1 outputs, and moves the cursor past their factors. Spoils `sums`. */
void midge_scalar_rescale(midge_scalar_cursor *cursor, int32_t *sums, uint32_t count);

#endif
