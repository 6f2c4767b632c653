#include "../records/unary_f32.h"
#include "../maths/exact.h"
#include "../maths/exponential.h"
#include "../maths/trigonometry.h"
#include "unary.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_unary_fits(net, record, 4, 4);
}

static void apply(const midge_net *net, const midge_unary *op, float (*function)(float))
{
    const float *input = midge_address(net, op->input);
    float *output = midge_address(net, op->output);
    for (uint32_t i = 0; i < op->count; i++) {
        output[i] = midge_opaque(function(input[i]));
    }
}

static float absolute(float x)
{
    return midge_fabs(x);
}

static float ceiling(float x)
{
    return -midge_floor(-x);
}

static float inverse_root(float x)
{
    return midge_fdiv(1.0f, midge_sqrt(x));
}

static float elu(float x)
{
    return x < 0 ? midge_expm1(x) : x;
}

static float hard_swish(float x)
{
    return midge_fdiv(midge_fmul(x, midge_fclamp(midge_fadd(x, 3.0f), 0.0f, 6.0f)), 6.0f);
}

static float gelu(float x)
{
    /* A Chebyshev fit of erfc(z) = t * exp(P(t) - z^2), good to 1.2e-7 for z >= 0. */
    static const float terms[] = {0.17087277f,  -0.82215223f, 1.48851587f, -1.13520398f, 0.27886807f,
                                  -0.18628806f, 0.09678418f,  0.37409196f, 1.00002368f,  -1.26551223f};
    const float z = midge_fmul(midge_fabs(x), 0.70710678f);
    const float t = midge_fdiv(1.0f, midge_fmac(1.0f, z, 0.5f));
    const float tail = midge_fmul(midge_fmul(t, 0.5f), midge_exp(midge_fmac(midge_polynomial(t, terms, 10), -z, z)));
    return midge_fmul(x, x < 0 ? tail : midge_fsub(1.0f, tail));
}

static float gelu_tanh(float x)
{
    return midge_fmul(x, midge_logistic(midge_fmul(x, midge_fmac(1.59576912f, midge_fmul(x, x), 0.0713548163f))));
}

#define UNARY(name, NAME, function)                                                                                    \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        apply(net, record, function);                                                                                  \
    }                                                                                                                  \
    const midge_kernel midge_##name##_f32_kernel = {MIDGE_KERNEL_##NAME##_F32, configure, execute_##name}

UNARY(abs, ABS, absolute);
UNARY(ceil, CEIL, ceiling);
UNARY(floor, FLOOR, midge_floor);
UNARY(round, ROUND, midge_rint);
UNARY(sqrt, SQRT, midge_sqrt);
UNARY(rsqrt, RSQRT, inverse_root);
UNARY(exp, EXP, midge_exp);
UNARY(log, LOG, midge_log);
UNARY(sin, SIN, midge_sin);
UNARY(cos, COS, midge_cos);
UNARY(logistic, LOGISTIC, midge_logistic);
UNARY(tanh, TANH, midge_tanh);
UNARY(elu, ELU, elu);
UNARY(hard_swish, HARD_SWISH, hard_swish);
UNARY(gelu, GELU, gelu);
UNARY(gelu_tanh, GELU_TANH, gelu_tanh);
