/* What kernels of two broadcast inputs share. */
#ifndef MIDGE_BINARY_H
#define MIDGE_BINARY_H

#include "../kernel.h"
#include "../records/binary.h"

#define MIDGE_MAX_RANK 8

/* Steps are in elements. In the innermost loop each is 0 or 1. */
typedef struct {
    uint32_t count, a_step, b_step;
} midge_binary_loop;

/* Computes `loop->count` >= 1 consecutive outputs. */
typedef void midge_binary_row(const void *record, const midge_binary_loop *loop, const void *a, const void *b,
                              void *output);

/* Whether the loops stay within inputs and an output whose elements have these sizes. */
bool midge_binary_fits(const midge_net *net, const midge_binary *op, uint32_t in_bytes, uint32_t out_bytes);

/* Calls `row` for each pass of the innermost loop. `record` starts with a midge_binary. */
void midge_binary_run(const midge_net *net, const void *record, uint32_t in_bytes, uint32_t out_bytes,
                      midge_binary_row *row);

#endif
