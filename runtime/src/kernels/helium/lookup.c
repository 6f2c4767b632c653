/* Every int8 function of one input. */
#include "../../micro/helium/lookup.h"
#include "../../records/helium_lookup.h"
#include "../unary.h"

static bool configure(const midge_net *net, const void *record)
{
    const midge_tabulated *op = record;
    return midge_unary_fits(net, &op->base, 1, 1) && midge_constant(net, op->table, 256, 1);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_tabulated *op = record;
    midge_helium_look_up(midge_address(net, op->base.output), midge_address(net, op->base.input), op->base.count,
                         midge_address(net, op->table));
}

const midge_kernel midge_helium_lookup_kernel = {MIDGE_KERNEL_HELIUM_LOOKUP, configure, execute};
