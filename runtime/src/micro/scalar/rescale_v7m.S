/* rescale.h for Armv7-M. */
#include "../../assembly.inc"

#if MIDGE_HAS_V7M
#include "rescale.inc"

rescale_functions
#endif
