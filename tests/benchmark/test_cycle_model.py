"""The benchmark prices short assembly as the timing tables do, when added up by hand."""

import pytest

from benchmarks.kernels import Build
from benchmarks.trace import trace
from support.host import require_tool

PROGRAM = """
    .syntax unified
    .thumb
    .text
    .global main, running_layer
    .type main, %function
main:
    sub sp, #64
    mov r0, sp
    movs r1, #0
    bl work
    ldr r0, =0xE000ED0C
    ldr r1, =0x05FA0004
    str r1, [r0]
running_layer:
    b .
    .ltorg
    .size main, . - main
    .type leaf, %function
leaf:
    bx lr
    .balign 4096
    .space 4092
    .type work, %function
work:
"""
# Each line has its cost over all its passes. A page ends after the first two instructions.
M0 = [
    ("ldr r2, [r0]; ldr r2, [r0]; ldr r2, [r0]", 6),
    ("push {r4, r5, lr}", 4),
    ("movs r4, #3", 1),
    ("1: str r4, [r0]; muls r2, r4; subs r4, #1", 3 * 4),
    ("bne 1b", 2 + 2 + 1),
    ("bl leaf", 3 + 2),
    ("ldm r0!, {r1, r2}", 3),
    ("pop {r4, r5, pc}", 6),
]
THUMB2 = [
    ("ldr r2, [r0]; ldr r2, [r0]; ldrh r2, [r0, r1]", 2 + 1 + 1),
    ("str r0, [r0, r1]; str r0, [r0, r1]; str r0, [r0]", 1 + 2 + 1),
    ("ldr r2, [r0]; ldr r3, [r2]", 2 + 2),  # the second needs the first's result
    ("ldrd r2, r3, [r0]; ldrb r2, [r0], #4", 3 + 2),
    ("push {r4, lr}", 3),
    ("movs r4, #2", 1),
    ("1: udiv r2, r2, r4; subs r4, #1", 2 * 8),
    ("bne 1b", 3 + 1),
    ("it ne; addne r2, #1", 2),
    ("bl leaf", 3 + 3),
    ("stm r0, {r1, r2, r3}", 4),
    ("pop {r4, pc}", 5),
]
MULTIPLIES = "mla r2, r2, r2, r2; smull r2, r3, r1, r1; smlal r2, r3, r1, r1"
FLOATS = [("vpush {d8}; vldr s0, [r0]; vpop {d8}", 3 + 2 + 3), ("vdiv.f32 s0, s0, s0; vmov r2, r3, d0", 14 + 2)]
CASES = {
    "cortex-m0plus": M0,
    "cortex-m3": [*THUMB2[:-1], (MULTIPLIES, 2 + 4 + 5), THUMB2[-1]],
    "cortex-m4": [*THUMB2[:-1], (MULTIPLIES, 3), *FLOATS, THUMB2[-1]],
    "cortex-m55": [
        ("push {lr}; movs r1, #40; dlstp.8 lr, r1", 3),
        ("1: vldrb.8 q0, [r0], #16; letp lr, 1b", 3 * 2),
        ("pop {pc}", 1),
    ],
}


@pytest.mark.parametrize("cpu", CASES)
def test_assembly_of_known_cost(cpu, tmp_path):
    require_tool("arm-none-eabi-gcc")
    require_tool("qemu-system-arm")
    lines, costs = zip(*CASES[cpu], strict=True)
    build = Build(cpu)
    elf = build.link({"main.S": PROGRAM + "\n".join(lines) + "\n"}, tmp_path / "known.elf")
    work = trace(build.board, elf, "work").work
    assert work.total() == sum(costs)
    assert work["leaf"] == {"cortex-m0plus": 2, "cortex-m55": 0}.get(cpu, 3)
