/* Applying a factor that a record holds. */
#ifndef MIDGE_SCALING_H
#define MIDGE_SCALING_H

#include "../fixedpoint.h"
#include "../records/add.h"

/* Needs midge_is_shift(scaling->shift). The zero point takes no part. */
static inline int32_t midge_scaled(int32_t x, const midge_scaling *scaling)
{
    return midge_rescale(x, scaling->multiplier, scaling->shift);
}

#endif
