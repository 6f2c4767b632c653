/* Access to int8 or int16 elements, for kernels that serve both. A constant `bytes` folds away. */
#ifndef MIDGE_ELEMENTS_H
#define MIDGE_ELEMENTS_H

#include "../kernel.h"

static inline bool midge_is_element_size(uint32_t bytes)
{
    return bytes == 1 || bytes == 2;
}

MIDGE_INLINE int32_t midge_get_element(const void *data, uint32_t index, uint32_t bytes)
{
    return bytes == 1 ? ((const int8_t *)data)[index] : ((const int16_t *)data)[index];
}

MIDGE_INLINE void midge_set_element(void *data, uint32_t index, uint32_t bytes, int32_t value)
{
    if (bytes == 1) {
        ((int8_t *)data)[index] = (int8_t)value;
    } else {
        ((int16_t *)data)[index] = (int16_t)value;
    }
}

#endif
