/* Macros for dot products, taken a step at a time: one vector of 16 int8 or 8 int16 inputs.
 *
 * The first and the last step of a pixel stay in registers while every tile of filters passes. The steps between are
 * streamed by an unrolled loop, entered part of the way through. So a tile is a jump to its entry, then
 *     stream: `unroll` steps, `rounds` times;   last: one step;   first: one step. */

/* `bits` is the width of an input. `condition` is t in a VPT block. */
.macro load_inputs bits, condition, operands:vararg
    .if \bits == 8
    vldrb\condition\().u8 \operands
    .else
    vldrh\condition\().u16 \operands
    .endif
.endm

/* The next step of one filter. `filters` is a low register. */
.macro load_weights bits, weights, filters
    .if \bits == 8
    vldrb.u8        \weights, [\filters], #16
    .else
    vldrb.s16       \weights, [\filters], #8
    .endif
.endm

/* From `depth` elements, which it overwrites, finds where to enter the tile whose labels start with `tile`, the rounds
 * of its loop, and the offset of the last step in bytes, which is 0 if there is only one step. `unroll` is 2^log. */
.macro plan_steps tile, bits, log, step_bytes, depth, entry, rounds, last
    subs            \last, \depth, #128 / \bits
    bgt             7f
    movs            \last, #0
    adr.w           \entry, \tile\()_first
    b               8f
7:  adr.w           \entry, \tile\()_last
    .if \bits == 16
    lsls            \last, \last, #1
    .endif
    subs            \depth, \last, #17
    blt             8f
    lsrs            \depth, \depth, #4          /* the streamed steps, less 1 */
    lsr             \rounds, \depth, #\log      /* the rounds after the first */
    and             \depth, \depth, #(1 << \log) - 1
    sub             \entry, \entry, #\step_bytes + LOOP_END_BYTES
    mov             lr, #\step_bytes
    mls             \entry, \depth, lr, \entry
8:  orr             \entry, \entry, #1
.endm

    .equ LOOP_END_BYTES, 8

.macro end_stream tile, rounds
    subs.w          \rounds, \rounds, #1
    bge.w           \tile\()_stream
.endm
