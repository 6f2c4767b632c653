/* See matrix.h. A step takes 15 cycles for 16 multiplications, and every register. */
#include "../../assembly.inc"

#if MIDGE_HAS_DSP
weights .req r0     /* also the result */
inputs  .req r1
w0      .req r2
w1      .req r3
x0      .req r4
x1      .req r5
one0    .req r6     /* the first pixel's four sums */
one1    .req r7
one2    .req r8
one3    .req r9
two0    .req r10    /* the second's */
two1    .req r11
two2    .req r12
two3    .req lr

/* midge_dsp_product */
#define PACKED 0
#define STEPS 4
#define DEPTH 8
#define CHANNELS 12
#define OUTPUT 16
#define PIXEL_BYTES 20
#define PIXELS 24
#define OFFSET 28

/* The frame */
#define PRODUCT 0
#define ENTRY 4         /* where the first pass of the unrolled loop starts */
#define BACK 8          /* how far the pointers move back for that */
#define FIRST_STEP 12
#define LAST_PASS 16    /* `inputs` during the last pass */
#define FIRST_OUTPUT 20
#define SECOND_OUTPUT 24
#define CHANNELS_LEFT 28
#define PIXELS_LEFT 32
#define OFFSET_COPY 36
#define FRAME_BYTES 44

#define PASS_BYTES 128  /* of inputs, and of weights: 16 steps */
#define STEP_CODE_BYTES 48

/* Two channels of both pixels. `whole` sums take the halves of `w` as they stand, and `part` sums one byte of each.
 * In a block's first step, the second pixel starts from the first one's bias. */
.macro two_channels w, rotation, first, one_whole, two_whole, one_part, two_part
  .if \first
    smlad   \two_whole, x1, \w, \one_whole
  .else
    smlad   \two_whole, x1, \w, \two_whole
  .endif
    smlad   \one_whole, x0, \w, \one_whole
    sxtb16  \w, \w, ror #\rotation
  .if \first
    smlad   \two_part, x1, \w, \one_part
  .else
    smlad   \two_part, x1, \w, \two_part
  .endif
    smlad   \one_part, x0, \w, \one_part
.endm

.macro multiply rotation, first=0
  .if \rotation == 0
    two_channels w0, 0, \first, one1, two1, one0, two0
    two_channels w1, 0, \first, one3, two3, one2, two2
  .else
    two_channels w0, 8, \first, one0, two0, one1, two1
    two_channels w1, 8, \first, one2, two2, one3, two3
  .endif
.endm

/* Makes the frame, and leaves the product in w0 and its depth in w1. `end` labels the end of the unrolled loop. */
.macro enter end
    push    {r4-r11, lr}
    sub     sp, sp, #FRAME_BYTES
    mov     w0, r0
    str     w0, [sp, #PRODUCT]
    ldr     w1, [w0, #DEPTH]
    subs    x0, w1, #1
    and     x0, x0, #15             /* the steps of the first pass */
    adr.w   x1, \end
    sub     x1, x1, x0, lsl #5
    sub     x1, x1, x0, lsl #4      /* STEP_CODE_BYTES each */
    adds    x1, #1
    str     x1, [sp, #ENTRY]
    rsb     x0, x0, #15
    lsls    x0, x0, #3
    str     x0, [sp, #BACK]
.endm

/* Notes where a pair's steps lie, from x0 on; x0 becomes their end. */
.macro locate_steps
    str     x0, [sp, #FIRST_STEP]
    add     x0, x0, w1, lsl #3
    sub     x1, x0, #PASS_BYTES
    str     x1, [sp, #LAST_PASS]
.endm

/* Loads the bias at weights + `at` and takes the first step. Goes on into `passes`. */
.macro start_block rotation, at
    ldr     inputs, [sp, #FIRST_STEP]
    ldr     two0, [sp, #BACK]
    ldr     w0, [weights, #\at + 16]!
    ldr     w1, [weights, #4]
    ldr     one0, [weights, #-16]
    ldr     one1, [weights, #-12]
    ldr     one2, [weights, #-8]
    ldr     one3, [weights, #-4]
    ldr     x0, [inputs]
    ldr     x1, [inputs, #4]
    sub     weights, weights, two0
    sub     inputs, inputs, two0
    multiply \rotation, 1
    ldr     pc, [sp, #ENTRY]
.endm

/* The other steps. The block's weights end at weights + PASS_BYTES. */
.macro passes rotation, end
1:  ldr     w0, [weights, #PASS_BYTES]!
    ldr     x0, [inputs, #PASS_BYTES]!
    ldr.n   w1, [weights, #4]
    ldr.n   x1, [inputs, #4]
    multiply \rotation
  .irp at, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120
    ldr.n   w0, [weights, #\at]
    ldr.n   w1, [weights, #\at + 4]
    ldr.n   x0, [inputs, #\at]
    ldr.n   x1, [inputs, #\at + 4]
    multiply \rotation
  .endr
\end:
    ldr     x0, [sp, #LAST_PASS]
    cmp     inputs, x0
    bne     1b
.endm

.macro leave
    add     sp, sp, #FRAME_BYTES
    pop     {r4-r11, pc}
.endm

/* Separates the odd channel from the even one, and rounds both for the first time. */
.macro round_high even, odd, even_multiplier, odd_multiplier
    sub     \odd, \odd, \even
    asr     \odd, \odd, #8
    smmlar  \even, \even, \even_multiplier, \even
    smmlar  \odd, \odd, \odd_multiplier, \odd
.endm

.macro scale even, odd, scales
    smlawb  \even, \even, \scales, inputs
    smlawt  \odd, \odd, \scales, inputs
.endm

.macro store sum, base, at
    ssat    w0, #8, \sum, asr #1
    strb    w0, [\base, #\at]
.endm

function midge_dsp_matrix_s8
    enter   .Ls8_summed
    ldr     x0, [w0, #STEPS]
    ldr     x1, [w0, #OFFSET]
    ldr     one0, [w0, #OUTPUT]
    ldr     one1, [w0, #PIXELS]
    str     x1, [sp, #OFFSET_COPY]
.Ls8_pair:  /* from the steps at x0 to the output at one0, with one1 pixels left */
    locate_steps
    ldr     weights, [w0, #PACKED]
    ldr     x0, [w0, #CHANNELS]
    ldr     x1, [w0, #PIXEL_BYTES]
    str     x0, [sp, #CHANNELS_LEFT]
    str     one0, [sp, #FIRST_OUTPUT]
    subs    one1, #2
    str     one1, [sp, #PIXELS_LEFT]
    it      ge
    addge   one0, one0, x1
    str     one0, [sp, #SECOND_OUTPUT]
    subs    weights, #PASS_BYTES + 24
    b       .Ls8_block

    passes  0, .Ls8_summed
    ldr     w0, [weights, #PASS_BYTES]
    ldr     w1, [weights, #PASS_BYTES + 4]
    ldr     x0, [weights, #PASS_BYTES + 8]
    ldr     x1, [weights, #PASS_BYTES + 12]
    ldr     inputs, [sp, #OFFSET_COPY]
    round_high one0, one1, w0, w1
    round_high two0, two1, w0, w1
    round_high one2, one3, x0, x1
    round_high two2, two3, x0, x1
    cmn     inputs, #255    /* if the zero point is -128, negative sums all saturate */
    bne     .Ls8_negative_ties
.Ls8_scale:
    ldr     w0, [weights, #PASS_BYTES + 16]
    ldr     w1, [weights, #PASS_BYTES + 20]
    ldr     x0, [sp, #CHANNELS_LEFT]
    ldr     x1, [sp, #FIRST_OUTPUT]
    scale   one0, one1, w0
    scale   two0, two1, w0
    scale   one2, one3, w1
    scale   two2, two3, w1
    ldr     inputs, [sp, #SECOND_OUTPUT]
    subs    x0, #4
    str     x0, [sp, #CHANNELS_LEFT]
    usat    x0, #31, x0
    add     x1, x1, x0
    add     inputs, inputs, x0
  .irp c, 0, 1, 2, 3
    store   one\c, x1, \c
    store   two\c, inputs, \c
  .endr
    ble     .Ls8_next_pair
.Ls8_block:
    start_block 0, PASS_BYTES + 24

.Ls8_negative_ties:
  .irp sum, one0, one1, one2, one3, two0, two1, two2, two3
    sub     \sum, \sum, \sum, lsr #31
  .endr
    b       .Ls8_scale

.Ls8_next_pair:
    ldr     w0, [sp, #PRODUCT]
    ldr     x0, [sp, #LAST_PASS]
    ldr     one1, [sp, #PIXELS_LEFT]
    ldr     w1, [w0, #DEPTH]
    ldr     one0, [w0, #PIXEL_BYTES]
    adds    x0, #PASS_BYTES
    add     one0, one0, inputs
    cmp     one1, #0
    bgt     .Ls8_pair
    adds    weights, #PASS_BYTES + 24
    leave
end_function midge_dsp_matrix_s8

.macro separate even, odd, total
    sub     \even, \even, \odd, lsl #8
    add     \even, \even, \total
.endm

function midge_dsp_matrix_sums
    enter   .Lsums_summed
    ldr     x0, [w0, #STEPS]
    locate_steps
    ldr     weights, [w0, #PACKED]
    ldr     x0, [w0, #CHANNELS]
    ldr     one0, [w0, #OUTPUT]
    ldr     one1, [w0, #PIXEL_BYTES]
    add     x0, one0, x0, lsl #2
    str     x0, [sp, #CHANNELS_LEFT]    /* here, where the first pixel's sums end */
    str     one0, [sp, #FIRST_OUTPUT]
    str     one1, [sp, #SECOND_OUTPUT]    /* here, relative to the first */
    subs    weights, #PASS_BYTES
    b       .Lsums_block

    passes  8, .Lsums_summed
    ldr     x0, [inputs, #PASS_BYTES]
    ldr     x1, [inputs, #PASS_BYTES + 4]
    ldr     w0, [sp, #FIRST_OUTPUT]
    ldr     w1, [sp, #SECOND_OUTPUT]
    ldr     inputs, [sp, #CHANNELS_LEFT]
    separate one0, one1, x0
    separate one2, one3, x0
    separate two0, two1, x1
    separate two2, two3, x1
    add     w1, w1, w0
    stm     w0!, {one0, one1, one2, one3}
    stm     w1, {two0, two1, two2, two3}
    str     w0, [sp, #FIRST_OUTPUT]
    cmp     w0, inputs
    bhs     .Lsums_done
.Lsums_block:
    start_block 8, PASS_BYTES

.Lsums_done:
    adds    weights, #PASS_BYTES
    leave
end_function midge_dsp_matrix_sums
#endif
