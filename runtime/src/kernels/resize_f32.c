#include "../float32.h"
#include "resize.h"

static bool configure(const midge_net *net, const void *record)
{
    return ((const midge_resize *)record)->element_bytes == 4 && midge_resize_fits(net, record);
}

static void blend_pixel(const midge_resize *op, const midge_neighbours *around, void *output)
{
    const float down = midge_float_of(around->down), across = midge_float_of(around->across);
    const float up = midge_fsub(1.0f, down), back = midge_fsub(1.0f, across);
    for (uint32_t c = 0; c < op->channels; c++) {
        float sum = midge_fmul(midge_fmul(((const float *)around->top_left)[c], up), back);
        sum = midge_fmac(sum, midge_fmul(((const float *)around->bottom_left)[c], down), back);
        sum = midge_fmac(sum, midge_fmul(((const float *)around->top_right)[c], up), across);
        ((float *)output)[c] = midge_fmac(sum, midge_fmul(((const float *)around->bottom_right)[c], down), across);
    }
}

static void execute(const midge_net *net, const void *record)
{
    midge_resize_run(net, record, blend_pixel);
}

const midge_kernel midge_resize_bilinear_f32_kernel = {MIDGE_KERNEL_RESIZE_BILINEAR_F32, configure, execute};
