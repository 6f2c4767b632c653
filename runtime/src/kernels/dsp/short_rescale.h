/* What the kernels with the short rescale share. */
#ifndef MIDGE_DSP_SHORT_RESCALE_H
#define MIDGE_DSP_SHORT_RESCALE_H

#include "../../micro/dsp/words.h"
#include "../conv.h"

/* Their microkernels only saturate. A narrower range is rare, so it is applied to the whole output afterwards. */
static inline void midge_dsp_narrow_range(const midge_net *net, const midge_packed_conv *conv)
{
    const midge_window *window = &conv->base.window;
    if (conv->high - conv->low != UINT8_MAX) {
        midge_dsp_clamp_s8(midge_address(net, conv->base.output),
                           conv->out_channels * window->batches * window->out_height * window->out_width, conv->low,
                           conv->high);
    }
}

#endif
