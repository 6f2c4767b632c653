#include "../float32.h"
#include "add_many.h"

static bool configure(const midge_net *net, const void *record)
{
    return midge_add_many_fits(net, record, 4, 4);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_add_many *op = record;
    float *output = midge_address(net, op->output);
    for (uint32_t i = 0; i < op->count; i++) {
        float sum = op->continues ? ((const float *)midge_address(net, op->partial))[i] : 0.0f;
        for (uint32_t k = 0; k < op->terms; k++) {
            sum = midge_fadd(sum, ((const float *)midge_address(net, midge_term(op, k)))[i]);
        }
        output[i] = sum;
    }
}

const midge_kernel midge_add_many_f32_kernel = {MIDGE_KERNEL_ADD_MANY_F32, configure, execute};
