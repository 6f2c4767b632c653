/* row.h for Armv7-M. */
#include "../../assembly.inc"

#if MIDGE_HAS_V7M
#include "row.inc"

.macro set_constant
    mov     constant, #0x00FF00FF
.endm

.macro prepare_s8 first_word
    ldr     word, [weights, #\first_word]
    eors    x, x, #128
    beq.n   1f
.endm

/* Two unsigned 8-bit products fill the halves of one word. It is summed whole, and its high half on its own. */
.macro halves_add a, b, c, d
    and     product, constant, word, lsr #8
    muls    product, x
    add     \b, product
    add     \d, \d, product, lsr #16
    ands    word, constant
    muls    word, x
    add     \a, word
    add     \c, \c, word, lsr #16
.endm

.macro halves_sort a, b, c, d
    sub     \a, \a, \c, lsl #16
    sub     \b, \b, \d, lsl #16
.endm

row_function midge_scalar_row_s8_by_4, 1, 1, halves
row_function midge_scalar_row_s8_by_8, 1, 2, halves
row_function midge_scalar_row_s16_by_4, 2, 1, shifted
row_function midge_scalar_row_s16_by_8, 2, 2, shifted
#endif
