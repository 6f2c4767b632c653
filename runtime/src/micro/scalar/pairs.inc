/* What both instruction sets share of pairs.h. Its user defines `step`, and:
 *   add_outlier  adds `weight` times the low halves of the six words at `inputs` to the sums
 *   copy_pairs   gathers `count` elements, an even number above 0, and advances `source` and `target` */
#include "tile.inc"

    .equ ROW, 24                /* one pair of each pixel */
    .equ LIFT, 129

.macro after_steps
    ldrb    x0, [constants]
    lsrs    x1, x0, #1
    beq     2f
    ldr     inputs, [sp, #INPUTS]
    subs    inputs, #ROW
    movs    inputs_end, #ROW
1:  muls    x1, inputs_end
    adds    inputs, x1
    lsls    weight, x0, #31
    asrs    weight, #24
    adds    weight, #64         /* or -64 */
    add_outlier
    adds    constants, #1
    ldrb    x0, [constants]
    lsrs    x1, x0, #1
    bne     1b
2:  lsrs    constants, #2
    adds    constants, #1
    lsls    constants, #2
.endm

tile        .req r0
at          .req r1
source      .req r2
count       .req r3
target      .req r4
first       .req r0
second      .req r1

    .equ TILE_OP, 0
    .equ TILE_SCRATCH, 8
    .equ TILE_PIXELS, 16
    .equ OP_INPUT_ZERO, 46

.macro gather_function name
function \name
    push    {r4-r7, lr}
    ldr     target, [tile, #TILE_SCRATCH]
    ldr     r5, [tile, #TILE_PIXELS]
    lsls    r5, #2
    adds    target, r5
    lsrs    r5, at, #1
    movs    r6, #ROW
    muls    r5, r6
    adds    target, r5
    cmp     source, #0
    beq     .Lpad
    lsrs    at, #1
    bcc     1f
    ldrb    second, [source]    /* completes a pair that the last piece began */
    sxtb    second, second
    strh    second, [target, #2]
    adds    source, #1
    adds    target, #ROW
    subs    count, #1
1:  lsls    r7, count, #31
    lsrs    count, #1
    beq     2f
    lsls    count, #1
    copy_pairs
2:  cmp     r7, #0
    beq     3f
    ldrb    first, [source]
    sxtb    first, first
    adds    first, #LIFT
    strh    first, [target]
3:  pop     {r4-r7, pc}

.Lpad:
    ldr     r5, [tile, #TILE_OP]
    ldrh    r5, [r5, #OP_INPUT_ZERO]
    lsrs    at, #1
    bcc     1f
    strh    r5, [target, #2]
    adds    target, #ROW
    subs    count, #1
    beq     3b
1:  lsls    second, r5, #16
    sxth    first, r5
    adds    first, #LIFT
    adds    first, second
2:  str     first, [target]
    adds    target, #ROW
    subs    count, #2
    bgt     2b
    pop     {r4-r7, pc}
end_function \name
.endm
