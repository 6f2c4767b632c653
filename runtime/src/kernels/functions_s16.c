#include "../records/functions_s16.h"
#include "../maths/fixed.h"
#include "../maths/interpolation.h"
#include "../maths/sigmoid_s16.h"
#include "../records/sigmoid_s16.h"
#include "unary.h"

static bool table_fits(const midge_net *net, const midge_tabulated *op, uint32_t entries, uint32_t entry_bytes)
{
    return midge_unary_fits(net, &op->base, 2, 2) && midge_constant(net, op->table, entries, entry_bytes);
}

static bool configure_interpolate(const midge_net *net, const void *record)
{
    return table_fits(net, record, MIDGE_INTERPOLATION_ENTRIES, 2);
}

static int32_t interpolate(const midge_net *net, const midge_tabulated *op, int16_t x)
{
    return midge_interpolate(midge_address(net, op->table), x);
}

typedef struct {
    int16_t start, value;
    int32_t slope; /* Q15 */
} segment;

static bool configure_piecewise(const midge_net *net, const void *record)
{
    const midge_piecewise_s16 *op = record;
    return op->segments != 0 && table_fits(net, record, op->segments, sizeof(segment));
}

static int32_t piecewise(const midge_net *net, const midge_piecewise_s16 *op, int16_t x)
{
    const segment *found = midge_address(net, op->base.table);
    for (uint32_t left = op->segments; left > 1; left -= left / 2) {
        found += found[left / 2].start <= x ? left / 2 : 0;
    }
    return found->value + (midge_add32(midge_multiply32(x - found->start, found->slope), 1 << 14) >> 15);
}

static bool configure_sigmoid(const midge_net *net, const void *record)
{
    return ((const midge_sigmoid_s16 *)record)->shift <= 31 && table_fits(net, record, MIDGE_SIGMOID_ENTRIES, 2);
}

static int32_t logistic(const midge_net *net, const midge_sigmoid_s16 *op, int16_t x)
{
    return midge_logistic_s16(midge_address(net, op->base.table), midge_sigmoid_argument(x, op->multiplier, op->shift));
}

static int32_t hyperbolic_tangent(const midge_net *net, const midge_sigmoid_s16 *op, int16_t x)
{
    return midge_tanh_s16(midge_address(net, op->base.table), midge_sigmoid_argument(x, op->multiplier, op->shift));
}

static bool configure_rsqrt(const midge_net *net, const void *record)
{
    return midge_is_shift(((const midge_rsqrt_s16 *)record)->shift) && midge_unary_fits(net, record, 2, 2);
}

static int32_t rsqrt(const midge_net *net, const midge_rsqrt_s16 *op, int16_t x)
{
    (void)net;
    int32_t shift = 0;
    const int32_t multiplier = midge_inverse_root(x, &shift);
    const int32_t scaled = midge_rescale(midge_rescale(1, multiplier, shift + 20), op->multiplier, op->shift);
    return x <= 0 ? INT16_MAX : midge_clamp(scaled, INT16_MIN, INT16_MAX);
}

#define FUNCTION(name, NAME, configure, function)                                                                      \
    static void execute_##name(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        const midge_unary *op = record;                                                                                \
        const int16_t *input = midge_address(net, op->input);                                                          \
        int16_t *output = midge_address(net, op->output);                                                              \
        for (uint32_t i = 0; i < op->count; i++) {                                                                     \
            output[i] = (int16_t)function(net, record, input[i]);                                                      \
        }                                                                                                              \
    }                                                                                                                  \
    const midge_kernel midge_##name##_s16_kernel = {MIDGE_KERNEL_##NAME##_S16, configure, execute_##name}

FUNCTION(interpolate, INTERPOLATE, configure_interpolate, interpolate);
FUNCTION(piecewise, PIECEWISE, configure_piecewise, piecewise);
FUNCTION(logistic, LOGISTIC, configure_sigmoid, logistic);
FUNCTION(tanh, TANH, configure_sigmoid, hyperbolic_tangent);
FUNCTION(rsqrt, RSQRT, configure_rsqrt, rsqrt);
