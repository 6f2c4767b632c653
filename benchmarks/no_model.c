/* Stands in for the export, in the firmware whose size is subtracted. */
#include "net/net.h"

midge_status net_init(void)
{
    return MIDGE_OK;
}

void *net_input(unsigned index)
{
    (void)index;
    return NULL;
}

midge_status net_invoke(void)
{
    return MIDGE_OK;
}

const void *net_output(unsigned index)
{
    (void)index;
    return NULL;
}
