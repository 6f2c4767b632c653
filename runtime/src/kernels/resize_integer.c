#include "../bytes.h"
#include "elements.h"
#include "resize.h"

static bool configure_nearest(const midge_net *net, const void *record)
{
    return midge_resize_fits(net, record);
}

static void copy_pixel(const midge_resize *op, const midge_neighbours *around, void *output)
{
    midge_copy_bytes(output, around->top_left, op->channels * op->element_bytes);
}

static void nearest(const midge_net *net, const void *record)
{
    midge_resize_run(net, record, copy_pixel);
}

static bool configure_bilinear(const midge_net *net, const void *record)
{
    return midge_is_element_size(((const midge_resize *)record)->element_bytes) && midge_resize_fits(net, record);
}

static void blend_pixel(const midge_resize *op, const midge_neighbours *around, void *output)
{
    const int32_t down = (int32_t)(around->down & 1023), across = (int32_t)(around->across & 1023);
    const uint32_t bytes = op->element_bytes;
    for (uint32_t c = 0; c < op->channels; c++) {
        const int32_t top = midge_get_element(around->top_left, c, bytes) * (1024 - across) +
                            midge_get_element(around->top_right, c, bytes) * across;
        const int32_t bottom = midge_get_element(around->bottom_left, c, bytes) * (1024 - across) +
                               midge_get_element(around->bottom_right, c, bytes) * across;
        /* The sum is Q20 and needs 36 bits, so its last ten are kept apart. */
        const int32_t fine = (top & 1023) * (1024 - down) + (bottom & 1023) * down;
        const int32_t coarse = (top >> 10) * (1024 - down) + (bottom >> 10) * down;
        const int32_t negative = coarse + (fine >> 10) < 0; /* ties go away from zero */
        midge_set_element(output, c, bytes, (coarse + ((fine - negative) >> 10) + 512) >> 10);
    }
}

static void bilinear(const midge_net *net, const void *record)
{
    midge_resize_run(net, record, blend_pixel);
}

const midge_kernel midge_resize_nearest_kernel = {MIDGE_KERNEL_RESIZE_NEAREST, configure_nearest, nearest};
const midge_kernel midge_resize_bilinear_kernel = {MIDGE_KERNEL_RESIZE_BILINEAR, configure_bilinear, bilinear};
