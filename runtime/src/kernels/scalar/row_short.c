/* Convolution a pixel at a time, for sums that fit in 32 bits. */
#include "factors.h"
#include "row.h"

#define BATCH 16 /* outputs rescaled in one call */

static bool fits(const midge_net *net, const midge_scalar_row_conv *op, uint32_t in_bytes)
{
    return midge_scalar_rows_fit(net, op, in_bytes) && midge_scalar_factors_fit(net, &op->base, -2);
}

MIDGE_INLINE void compute(const midge_scalar_group *group, uint32_t in_bytes, midge_scalar_row_function *by_4,
                          midge_scalar_row_function *by_8)
{
    const midge_scalar_exact_conv *op = &group->op->base;
    const uint8_t *weights = group->weights;
    midge_scalar_outputs outputs;
    midge_scalar_rescale_function *const rescale = midge_scalar_rescale_of(op, &outputs);
    outputs.factor = (const midge_scalar_factor *)midge_address(group->net, op->factors) + group->channel;
    outputs.factor_step = sizeof *outputs.factor;
    outputs.output = group->output;
    outputs.output_step = op->output_bytes;
    outputs.surplus = (uint32_t)group->op->weight_lift * midge_scalar_total(group->patch, group->depth, in_bytes);
    for (uint32_t left = op->base.group_out_channels; left != 0;) {
        const uint32_t count = left < BATCH ? left : BATCH;
        int32_t sums[BATCH];
        for (uint32_t done = 0; done < count; done += 8) {
            const bool whole = count - done > 4;
            (whole ? by_8 : by_4)(group->patch, group->depth, weights, sums + done);
            weights += group->depth << (2 + whole);
        }
        rescale(&outputs, sums, count);
        outputs.factor += count;
        outputs.output += count * outputs.output_step;
        left -= count;
    }
}

#define ROWS(type, bytes)                                                                                              \
    static bool configure_##type(const midge_net *net, const void *record)                                             \
    {                                                                                                                  \
        return fits(net, record, bytes);                                                                               \
    }                                                                                                                  \
    static void group_##type(const midge_scalar_group *group)                                                          \
    {                                                                                                                  \
        compute(group, bytes, midge_scalar_row_##type##_by_4, midge_scalar_row_##type##_by_8);                         \
    }                                                                                                                  \
    static void pixel_##type(const midge_net *net, const void *record, const midge_patch *patch)                       \
    {                                                                                                                  \
        midge_scalar_for_each_group(net, record, patch, bytes, group_##type);                                          \
    }                                                                                                                  \
    static void execute_##type(const midge_net *net, const void *record)                                               \
    {                                                                                                                  \
        midge_for_each_patch(net, record, pixel_##type);                                                               \
    }

ROWS(s8, 1)
ROWS(s16, 2)

const midge_kernel midge_scalar_row_s8_kernel = {MIDGE_KERNEL_SCALAR_ROW_S8, configure_s8, execute_s8};
const midge_kernel midge_scalar_row_s16_kernel = {MIDGE_KERNEL_SCALAR_ROW_S16, configure_s16, execute_s16};
