/* The interface between midge and the C file of a custom operator. docs/custom-operators.md is its manual. */
#ifndef MIDGE_CUSTOM_H
#define MIDGE_CUSTOM_H

#include <stdbool.h>
#include <stdint.h>

#define MIDGE_CUSTOM_VERSION 1

/* The numbers are those of TFLite's TensorType. */
typedef enum {
    MIDGE_CUSTOM_FLOAT32 = 0,
    MIDGE_CUSTOM_FLOAT16 = 1,
    MIDGE_CUSTOM_INT32 = 2,
    MIDGE_CUSTOM_UINT8 = 3,
    MIDGE_CUSTOM_INT64 = 4,
    MIDGE_CUSTOM_BOOL = 6,
    MIDGE_CUSTOM_INT16 = 7,
    MIDGE_CUSTOM_INT8 = 9
} midge_custom_type;

typedef struct {
    uint32_t type;  /* a midge_custom_type */
    uint32_t count; /* of elements: the product of the shape */
    float scale;    /* 0 unless it is quantised */
    int32_t zero_point;
    uint32_t rank;
    uint32_t shape[8];
} midge_custom_tensor;

/* One use of the operator in a model. All that it points to lies in the image, aligned to 4 bytes. */
typedef struct {
    const midge_custom_tensor *inputs, *outputs;
    const uint8_t *options; /* the model's custom_options */
    uint32_t input_count, output_count, options_bytes, scratch_bytes;
} midge_custom_call;

typedef struct {
    /* Runs once for each use, when the model is loaded, and keeps nothing. midge has checked that each tensor and
     * the scratch lie in memory, but the image may be damaged in any other way: check all that `execute` relies on.
     * After false, loading fails with MIDGE_ERR_MODEL. */
    bool (*configure)(const midge_custom_call *call);

    /* Writes all of each output, and cannot fail. Tensors are aligned to their elements, or to 4 bytes if those are
     * larger. Outputs and scratch overlap nothing. Scratch is aligned to 4 bytes, and holds nothing between calls. */
    void (*execute)(const midge_custom_call *call, const void *const *inputs, void *const *outputs, void *scratch);
} midge_custom_operator;

/* Ends the operator's file. `version` is the number of the interface that it was written for: another number than
 * MIDGE_CUSTOM_VERSION does not compile. */
#define MIDGE_CUSTOM_OPERATOR(version, configure, execute)                                                             \
    typedef char midge_custom_version_must_match[(version) == MIDGE_CUSTOM_VERSION ? 1 : -1];                          \
    static const midge_custom_operator midge_custom_implementation __attribute__((unused)) = {configure, execute}

#endif
