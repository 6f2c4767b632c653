/* The checks that every integer convolution kernel starts with. */
#ifndef MIDGE_CONV_H
#define MIDGE_CONV_H

#include "../records/conv_direct.h"
#include "window.h"

/* As midge_windowed_fits; also, the groups divide both channel counts, and the zero points and the clamp
 * lie within their types. */
bool midge_conv_fits(const midge_net *net, const midge_packed_conv *op, uint32_t in_bytes, uint32_t out_bytes);

/* The weights of one output channel, or UINT32_MAX if that is no sane number. */
uint32_t midge_conv_depth(const midge_packed_conv *op);

/* Whether `count` valid int8 shifts lie at `ref`, in the image. */
bool midge_shifts_fit(const midge_net *net, midge_ref ref, uint32_t count);

#endif
