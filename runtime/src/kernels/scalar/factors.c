#include "factors.h"

#include "../../fixedpoint.h"
#include "../elements.h"

bool midge_scalar_factors_fit(const midge_net *net, const midge_scalar_exact_conv *op)
{
    const uint32_t count = op->factor_step ? op->base.base.out_channels : 1;
    bool valid = op->factor_step <= 1 && midge_is_element_size(op->output_bytes) &&
                 midge_constant(net, op->multipliers, count, 4) && midge_shifts_fit(net, op->shifts, count);
    for (uint32_t i = 0; valid && op->wide && i < count; i++) {
        valid = ((const int8_t *)midge_address(net, op->shifts))[i] <= -2;
    }
    return valid;
}

/* midge_rescale_wide in 32 bits, for shift <= -2 and a multiplier that the host has rounded to Q15. */
MIDGE_INLINE int32_t rescale_wide(int32_t sum, int32_t multiplier, int32_t shift)
{
    const int32_t reduced = multiplier >> 16;
    const int32_t product = (sum >> 16) * reduced + ((sum & 0xFFFF) * reduced >> 16);
    return ((product >> (-2 - shift)) + 1) >> 1;
}

/* Two short loops, since Armv6-M has too few registers for one long one. */
void midge_scalar_rescale(midge_scalar_cursor *cursor, int32_t *sums, uint32_t count)
{
    const int32_t *const end = sums + count;
    const int32_t *multiplier = cursor->multiplier;
    const int8_t *shift = cursor->shift;
    const uint32_t step = cursor->factor_step;
    if (cursor->wide) {
        for (int32_t *sum = sums; sum != end; sum++, multiplier += step, shift += step) {
            *sum = rescale_wide(*sum, *multiplier, *shift);
        }
    } else {
        for (int32_t *sum = sums; sum != end; sum++, multiplier += step, shift += step) {
            *sum = midge_rescale(*sum, *multiplier, *shift);
        }
    }
    cursor->multiplier = multiplier;
    cursor->shift = shift;

    const int32_t zero = cursor->zero, low = cursor->low, high = cursor->high;
    const uint32_t output_step = cursor->output_step * cursor->output_bytes;
    uint8_t *output = cursor->output;
    uint32_t at = 0;
    if (cursor->output_bytes == 1) {
        for (; sums != end; sums++, at += output_step) {
            midge_set_element(output + at, 0, 1, midge_clamp(*sums, low, high) + zero);
        }
    } else {
        for (; sums != end; sums++, at += output_step) {
            midge_set_element(output + at, 0, 2, midge_clamp(*sums, low, high) + zero);
        }
    }
}
