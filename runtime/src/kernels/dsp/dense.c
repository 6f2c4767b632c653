#include "../../records/dsp_vector.h"
#include "pixel.h"

static bool fits(const midge_net *net, const midge_dsp_dense *op, uint32_t in_bytes)
{
    const midge_packed_conv *conv = &op->base;
    const midge_window *window = &conv->base.window;
    return op->finishing.in_bytes == in_bytes && midge_dsp_finishing_fits(&op->finishing) &&
           midge_conv_fits(net, conv, in_bytes, op->finishing.out_bytes) && conv->groups == 1 &&
           window->in_height == window->out_height && window->in_width == window->out_width &&
           midge_dsp_pixel_fits(net, conv, &op->finishing, op->packed, conv->in_channels);
}

static void run(const midge_net *net, const midge_dsp_dense *op, const midge_dsp_vector_functions *functions)
{
    const midge_packed_conv *conv = &op->base;
    const midge_window *window = &conv->base.window;
    uint8_t *output = midge_address(net, conv->base.output);
    midge_dsp_vector vector;
    vector.input = midge_address(net, conv->base.input);
    vector.words = conv->in_channels * op->finishing.in_bytes / 4;
    for (uint32_t left = (uint32_t)window->batches * window->out_height * window->out_width; left != 0; left--) {
        vector.packed = midge_address(net, op->packed);
        midge_dsp_compute_pixel(conv, &op->finishing, functions, &vector, output);
        vector.input = (const uint8_t *)vector.input + 4 * vector.words;
        output += conv->out_channels * op->finishing.out_bytes;
    }
}

#define DENSE(type, bytes)                                                                                             \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, bytes);                                                                               \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        static const midge_dsp_vector_functions functions = {midge_dsp_total_##type, midge_dsp_dot_##type};            \
        run(net, record, &functions);                                                                                  \
    }

DENSE(s8, 1)
DENSE(s16, 2)

const midge_kernel midge_dsp_dense_s8_kernel = {MIDGE_KERNEL_DSP_DENSE_S8, configure_s8, execute_s8};
const midge_kernel midge_dsp_dense_s16_kernel = {MIDGE_KERNEL_DSP_DENSE_S16, configure_s16, execute_s16};
