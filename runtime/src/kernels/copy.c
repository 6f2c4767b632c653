#include "../records/copy.h"
#include "../bytes.h"
#include "../kernel.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_copy *op = record;
    return midge_readable(net, op->input, op->count, 1) && midge_writable(net, op->output, op->count, 1);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_copy *op = record;
    midge_copy_bytes(midge_address(net, op->output), midge_address(net, op->input), op->count);
}

const midge_kernel midge_copy_kernel = {MIDGE_KERNEL_COPY, configure, execute};
