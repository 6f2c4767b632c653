/* rescale.h for Armv7-M. */
#include "../../assembly.inc"

#if MIDGE_HAS_V7M
#include "rescale.inc"

.macro high_multiply
    smull   t0, x, x, multiplier
    lsrs    t0, #31
    adc     x, t0, x, lsl #1
.endm

rescale_functions
#endif
