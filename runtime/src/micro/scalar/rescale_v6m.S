/* rescale.h for Armv6-M. */
#include "../../assembly.inc"

#if MIDGE_HAS_V6M && !MIDGE_HAS_V7M
#include "rescale.inc"

rescale_functions
#endif
