#include "../records/quantize.h"
#include "../fixedpoint.h"
#include "../float32.h"
#include "integers.h"
#include "unary.h"

static bool configure_quantize(const midge_net *net, const void *record)
{
    const midge_affine *op = record;
    return op->integer_type <= 2 && midge_unary_fits(net, &op->base, 4, midge_integer_bytes(op->integer_type));
}

static void quantize(const midge_net *net, const void *record)
{
    const midge_affine *op = record;
    const midge_float *input = midge_address(net, op->base.input);
    void *output = midge_address(net, op->base.output);
    const int32_t low = op->integer_type == MIDGE_UNSIGNED_BYTE ? 0 : op->integer_type == 1 ? INT8_MIN : INT16_MIN;
    const int32_t high = low + (op->integer_type == 2 ? UINT16_MAX : UINT8_MAX);
    for (uint32_t i = 0; i < op->base.count; i++) {
        const float steps = midge_fclamp(midge_fdiv(input[i], op->scale), -0x1p20f, 0x1p20f);
        const int32_t halves = midge_is_nan(steps) ? 0 : (int32_t)midge_fadd(steps, steps);
        const int32_t rounded = (halves + (halves > 0)) >> 1; /* ties away from zero */
        midge_set_integer(output, i, op->integer_type, midge_clamp(midge_add32(rounded, op->zero), low, high));
    }
}

static bool configure_dequantize(const midge_net *net, const void *record)
{
    const midge_affine *op = record;
    return midge_is_integer_type(op->integer_type) &&
           midge_unary_fits(net, &op->base, midge_integer_bytes(op->integer_type), 4);
}

static void dequantize(const midge_net *net, const void *record)
{
    const midge_affine *op = record;
    const void *input = midge_address(net, op->base.input);
    midge_float *output = midge_address(net, op->base.output);
    for (uint32_t i = 0; i < op->base.count; i++) {
        output[i] =
            midge_fmul((float)midge_subtract32(midge_get_integer(input, i, op->integer_type), op->zero), op->scale);
    }
}

const midge_kernel midge_quantize_kernel = {MIDGE_KERNEL_QUANTIZE, configure_quantize, quantize};
const midge_kernel midge_dequantize_kernel = {MIDGE_KERNEL_DEQUANTIZE, configure_dequantize, dequantize};
