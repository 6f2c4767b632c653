/* What a kernel is, and the checks that its `configure` is made of. */
#ifndef MIDGE_KERNEL_H
#define MIDGE_KERNEL_H

#include "../include/midge.h"
#include "isa.h"
#include "ref.h"

#include <stdbool.h>

/* `configure` runs once, at load, and stores nothing. If it returns true, then `execute` ends and touches no
 * byte outside the net's memory, whatever the record, the constants and the arena hold. */
struct midge_kernel {
    uint16_t id;
    uint16_t record_bytes;
    bool (*configure)(const midge_net *net, const void *record);
    void (*execute)(const midge_net *net, const void *record);
};

/* a * b, or UINT32_MAX if that overflows, which no memory space can hold. */
uint32_t midge_product(uint32_t a, uint32_t b);

/* Whether `count` elements of `size` bytes lie at `ref`, aligned to that size or to 4 bytes if it is more.
 * Only what passes midge_constant keeps its value, and may be read by `configure`. */
bool midge_readable(const midge_net *net, midge_ref ref, uint32_t count, uint32_t size);
bool midge_writable(const midge_net *net, midge_ref ref, uint32_t count, uint32_t size);
bool midge_constant(const midge_net *net, midge_ref ref, uint32_t count, uint32_t size);

static inline void *midge_address(const midge_net *net, midge_ref ref)
{
    return net->spaces[MIDGE_REF_SPACE(ref)] + MIDGE_REF_OFFSET(ref);
}

/* For a function that must be specialised by its constant arguments, or is too hot to call, at -Os too. */
#define MIDGE_INLINE static inline __attribute__((always_inline))

#endif
