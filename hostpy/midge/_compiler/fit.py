"""Choosing a kernel for each layer, and a plan for the arena."""

from dataclasses import replace

from midge._base.cpus import instruction_set
from midge._image.compiled import Options
from midge._kernels.variants import PORTABLE, candidates
from midge._plan import Plan, plan_arena
from midge._program import Program
from midge._program.memory import Buffer


def fit(program: Program, options: Options, external: set[Buffer]) -> tuple[Program, Plan]:
    isa = PORTABLE if options.portable else instruction_set(options.cpu)
    steps = [replace(step, layer=candidates(step.layer, isa)[0]) for step in program.steps]
    program = replace(program, steps=steps)
    return program, plan_arena(program, options.keep_inputs, external)
