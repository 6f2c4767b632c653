/* The device's half of the plug-in add_bias.py. Both give the same bits. */
#include "midge_custom.h"

typedef union {
    float value;
    uint32_t bits;
} float_bits;

static bool configure(const midge_custom_call *call)
{
    return call->input_count == 1 && call->output_count == 1 && call->options_bytes == 8 &&
           call->inputs[0].type == MIDGE_CUSTOM_FLOAT32 && call->outputs[0].type <= MIDGE_CUSTOM_INT32 &&
           call->inputs[0].count == call->outputs[0].count;
}

/* To the nearest, ties to even. */
static uint16_t to_float16(float x)
{
    const float_bits number = {x};
    const uint32_t sign = number.bits >> 16 & 0x8000, magnitude = number.bits & 0x7FFFFFFF;
    const int32_t exponent = (int32_t)(magnitude >> 23) - 127;
    if (exponent > 15) {
        return (uint16_t)(sign | (magnitude > 0x7F800000 ? 0x7E00 : 0x7C00));
    }
    if (exponent < -25) {
        return (uint16_t)sign;
    }
    const bool subnormal = exponent < -14;
    const uint32_t shift = subnormal ? (uint32_t)(-1 - exponent) : 13;
    const uint32_t unrounded = subnormal ? (magnitude & 0x7FFFFF) | 0x800000 : magnitude - (112u << 23);
    return (uint16_t)(sign | (unrounded + (1u << (shift - 1)) - 1 + (unrounded >> shift & 1)) >> shift);
}

/* Towards zero, saturating; NaN gives 0. */
static int32_t to_int32(float x)
{
    if (x >= -2147483648.0f && x < 2147483648.0f) {
        return (int32_t)x;
    }
    return x > 0 ? INT32_MAX : x < 0 ? INT32_MIN : 0;
}

static void execute(const midge_custom_call *call, const void *const *inputs, void *const *outputs, void *scratch)
{
    const float_bits bias = {.bits = *(const uint32_t *)(const void *)call->options};
    const float *input = inputs[0];
    (void)scratch;
    for (uint32_t i = 0; i < call->inputs[0].count; i++) {
        const volatile float sum = input[i] + bias.value; /* volatile, or Helium might flush subnormals */
        if (call->outputs[0].type == MIDGE_CUSTOM_FLOAT32) {
            ((float *)outputs[0])[i] = sum;
        } else if (call->outputs[0].type == MIDGE_CUSTOM_FLOAT16) {
            ((uint16_t *)outputs[0])[i] = to_float16(sum);
        } else {
            ((int32_t *)outputs[0])[i] = to_int32(sum);
        }
    }
}

MIDGE_CUSTOM_OPERATOR(1, configure, execute);
