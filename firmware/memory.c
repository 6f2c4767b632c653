/* The functions that compilers call even in freestanding code. With them the firmware needs no C library. */
#include <stddef.h>

void *memcpy(void *restrict to, const void *restrict from, size_t count);
void *memmove(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);

/* The volatile pointers keep a compiler from turning these loops into calls to themselves. */

void *memmove(void *to, const void *from, size_t count)
{
    volatile unsigned char *out = to;
    const unsigned char *in = from;
    if (out <= in) {
        for (size_t i = 0; i < count; i++) {
            out[i] = in[i];
        }
    } else {
        while (count--) {
            out[count] = in[count];
        }
    }
    return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t count)
{
    return memmove(to, from, count);
}

void *memset(void *to, int value, size_t count)
{
    volatile unsigned char *out = to;
    for (size_t i = 0; i < count; i++) {
        out[i] = (unsigned char)value;
    }
    return to;
}
