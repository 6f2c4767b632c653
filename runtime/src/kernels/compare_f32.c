#include "../float32.h"
#include "../records/compare.h"
#include "binary.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_binary_fits(net, record, 4, 1);
}

static void row(const void *record, const midge_binary_loop *loop, const void *a, const void *b, void *output)
{
    const midge_compare *op = record;
    for (uint32_t i = 0; i < loop->count; i++) {
        const float first = midge_opaque(((const float *)a)[i * loop->a_step]);
        const float second = ((const float *)b)[i * loop->b_step];
        ((uint8_t *)output)[i] = op->answers[first < second ? 0 : first == second ? 1 : first > second ? 2 : 3] != 0;
    }
}

static void execute(const midge_net *net, const void *record)
{
    midge_binary_run(net, record, 4, 1, row);
}

const midge_kernel midge_compare_f32_kernel = {MIDGE_KERNEL_COMPARE_F32, configure, execute};
