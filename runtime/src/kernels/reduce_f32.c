#include "../records/reduce_f32.h"
#include "../float32.h"
#include "lanes.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_lanes_fit(net, record, 4, 4, 1);
}

#define REDUCTION(name, start, combine, result)                                                                        \
    static void name##_lane(const midge_net *net, const void *record, const void *input, void *output)                 \
    {                                                                                                                  \
        (void)net;                                                                                                     \
        const midge_lanes *op = record;                                                                                \
        float value = start;                                                                                           \
        for (uint32_t i = 0; i < op->count; i++) {                                                                     \
            value = combine(value, ((const float *)input)[i * op->inner]);                                             \
        }                                                                                                              \
        *(float *)output = result;                                                                                     \
    }                                                                                                                  \
    static void name(const midge_net *net, const void *record)                                                         \
    {                                                                                                                  \
        midge_for_each_lane(net, record, 4, 4, 1, name##_lane);                                                        \
    }

REDUCTION(sum, 0.0f, midge_fadd, value)
REDUCTION(mean, 0.0f, midge_fadd, midge_fdiv(value, (float)op->count))
REDUCTION(product, 1.0f, midge_fmul, value)
REDUCTION(greatest, -MIDGE_INFINITY, midge_fmax, value)
REDUCTION(least, MIDGE_INFINITY, midge_fmin, value)

const midge_kernel midge_sum_f32_kernel = {MIDGE_KERNEL_SUM_F32, configure, sum};
const midge_kernel midge_mean_f32_kernel = {MIDGE_KERNEL_MEAN_F32, configure, mean};
const midge_kernel midge_product_f32_kernel = {MIDGE_KERNEL_PRODUCT_F32, configure, product};
const midge_kernel midge_greatest_f32_kernel = {MIDGE_KERNEL_GREATEST_F32, configure, greatest};
const midge_kernel midge_least_f32_kernel = {MIDGE_KERNEL_LEAST_F32, configure, least};
