#include "../records/normalize_f32.h"
#include "../maths/exact.h"
#include "../maths/exponential.h"
#include "lanes.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_lanes *op = record;
    return op->inner == 1 && midge_lanes_fit(net, op, 4, 4, op->count);
}

/* Writes beta * (input - its maximum), or the exponential of that; returns the sum of the exponentials. */
static float exponentials(const midge_softmax_f32 *op, const float *input, float *output, bool keep_exponents)
{
    float greatest = -MIDGE_INFINITY, total = 0.0f;
    for (uint32_t i = 0; i < op->base.count; i++) {
        greatest = midge_fmax(greatest, input[i]);
    }
    for (uint32_t i = 0; i < op->base.count; i++) {
        const float exponent = midge_fmul(midge_fsub(input[i], greatest), op->beta);
        const float exponential = midge_exp(exponent);
        output[i] = keep_exponents ? exponent : exponential;
        total = midge_fadd(total, exponential);
    }
    return total;
}

static void softmax_row(const midge_softmax_f32 *op, const float *input, float *output)
{
    const float total = exponentials(op, input, output, false);
    for (uint32_t i = 0; i < op->base.count; i++) {
        output[i] = midge_fdiv(output[i], total);
    }
}

static void log_softmax_row(const midge_softmax_f32 *op, const float *input, float *output)
{
    const float log_total = midge_log(exponentials(op, input, output, true));
    for (uint32_t i = 0; i < op->base.count; i++) {
        output[i] = midge_fsub(output[i], log_total);
    }
}

static void l2_normalize_row(const midge_lanes *op, const float *input, float *output)
{
    float total = 0.0f;
    for (uint32_t i = 0; i < op->count; i++) {
        total = midge_fmac(total, input[i], input[i]);
    }
    const float norm = midge_fmax(midge_sqrt(total), 1e-6f);
    for (uint32_t i = 0; i < op->count; i++) {
        output[i] = midge_fdiv(input[i], norm);
    }
}

#define ROWS(name)                                                                                                     \
    static void name##_lane(const midge_net *net, const void *record, const void *input, void *output)                 \
    {                                                                                                                  \
        (void)net;                                                                                                     \
        name##_row(record, input, output);                                                                             \
    }                                                                                                                  \
    static void name(const midge_net *net, const void *record)                                                         \
    {                                                                                                                  \
        midge_for_each_lane(net, record, 4, 4, ((const midge_lanes *)record)->count, name##_lane);                     \
    }

ROWS(softmax)
ROWS(log_softmax)
ROWS(l2_normalize)

const midge_kernel midge_softmax_f32_kernel = {MIDGE_KERNEL_SOFTMAX_F32, configure, softmax};
const midge_kernel midge_log_softmax_f32_kernel = {MIDGE_KERNEL_LOG_SOFTMAX_F32, configure, log_softmax};
const midge_kernel midge_l2_normalize_f32_kernel = {MIDGE_KERNEL_L2_NORMALIZE_F32, configure, l2_normalize};
