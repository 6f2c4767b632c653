#include "../records/binary_f32.h"
#include "../maths/exact.h"
#include "../maths/exponential.h"
#include "binary.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_binary_fits(net, record, 4, 4);
}

static float squared_difference(float a, float b)
{
    const float difference = midge_fsub(a, b);
    return midge_fmul(difference, difference);
}

static float prelu(float x, float slope)
{
    return x >= 0 ? x : midge_fmul(x, slope);
}

static float floor_divide(float a, float b)
{
    return midge_floor(midge_fdiv(a, b));
}

static float floor_modulo(float a, float b)
{
    const float rest = midge_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? midge_fadd(rest, b) : rest;
}

/* For x >= 0. Small whole exponents go by multiplication, which keeps squares and cubes of short numbers exact. */
static float power_of_magnitude(float x, float y)
{
    if (!(midge_fabs(y) <= 16.0f) || midge_rint(y) != y) {
        return x == 1.0f ? x : midge_exp(midge_fmul(y, midge_log(x)));
    }
    float result = 1.0f;
    x = y < 0 ? midge_fdiv(1.0f, x) : x;
    for (uint32_t bits = (uint32_t)midge_fabs(y); bits != 0; bits >>= 1) {
        result = bits & 1 ? midge_fmul(result, x) : result;
        x = midge_fmul(x, x);
    }
    return result;
}

static float power(float x, float y)
{
    const float magnitude = power_of_magnitude(midge_fabs(x), y);
    if (midge_rint(y) != y) {
        return x < 0 && x > -MIDGE_INFINITY ? MIDGE_NAN : magnitude;
    }
    const float half = midge_fmul(y, 0.5f);
    return midge_rint(half) != half ? midge_copysign(magnitude, x) : magnitude;
}

#define BINARY(name, NAME, function)                                                                                   \
    static void name##_row(const void *record, const midge_binary_loop *loop, const void *a, const void *b,            \
                           void *output)                                                                               \
    {                                                                                                                  \
        const midge_binary_f32 *op = record;                                                                           \
        const float low = op->low, high = op->high;                                                                    \
        for (uint32_t i = 0; i < loop->count; i++) {                                                                   \
            const float result = function(((const float *)a)[i * loop->a_step], ((const float *)b)[i * loop->b_step]); \
            ((float *)output)[i] = midge_fclamp(result, low, high);                                                    \
        }                                                                                                              \
    }                                                                                                                  \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_binary_run(net, record, 4, 4, name##_row);                                                               \
    }                                                                                                                  \
    const midge_kernel midge_##name##_f32_kernel = {MIDGE_KERNEL_##NAME##_F32, configure, execute_##name}

BINARY(add, ADD, midge_fadd);
BINARY(subtract, SUBTRACT, midge_fsub);
BINARY(multiply, MULTIPLY, midge_fmul);
BINARY(divide, DIVIDE, midge_fdiv);
BINARY(maximum, MAXIMUM, midge_fmax);
BINARY(minimum, MINIMUM, midge_fmin);
BINARY(squared_difference, SQUARED_DIFFERENCE, squared_difference);
BINARY(prelu, PRELU, prelu);
BINARY(floor_divide, FLOOR_DIVIDE, floor_divide);
BINARY(floor_modulo, FLOOR_MODULO, floor_modulo);
BINARY(power, POWER, power);
