"""Fitting a program to a core and to its memory: the order of the layers, a kernel for each, and a plan."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from midge._base.cpus import instruction_set
from midge._fit.externals import separate_externals
from midge._fit.squeeze import squeeze
from midge._fit.stretches import Stretches
from midge._image.compiled import Options
from midge._kernels.variants import PORTABLE, candidates
from midge._optimise.aliases import alias_copies
from midge._plan import Plan, plan_arena
from midge._plan.lifetimes import lifetimes
from midge._plan.order import reordered
from midge._program import Program
from midge._program.layer import Layer
from midge._program.memory import Buffer


def fit(program: Program, options: Options) -> tuple[Program, Plan, list[Buffer]]:
    """The program with kernels for layers, its plan, and its external buffers in order."""
    isa = PORTABLE if options.portable else instruction_set(options.cpu)

    @cache
    def fastest(layer: Layer) -> Layer:
        return candidates(layer, isa)[0]

    fits = []
    for form, external in _forms(program, options):
        chosen = replace(form, steps=[replace(step, layer=fastest(step.layer)) for step in form.steps])
        fits.append((plan_arena(chosen, options.keep_inputs, set(external)), chosen, form, external))
    plan, chosen, form, external = min(fits, key=lambda each: each[0].arena_bytes)
    if options.max_arena is not None and plan.arena_bytes > options.max_arena:
        stretches = Stretches(form, lifetimes(form, options.keep_inputs, set(external)), plan.state_bytes, isa)
        planner = partial(plan_arena, keep_inputs=options.keep_inputs, external=set(external))
        chosen, plan = squeeze(form, stretches, planner, options.max_arena, (chosen, plan))
    return chosen, plan, external


def _forms(program: Program, options: Options) -> Iterator[tuple[Program, list[Buffer]]]:
    """Aliasing and reordering usually save memory, but only a plan can tell. The preferred form comes first."""
    aliased = alias_copies(program)
    for form in [program] if aliased is program else [aliased, program]:
        form, external = separate_externals(form, options)
        yield form, external
        if better := reordered(form, lifetimes(form, options.keep_inputs, set(external))):
            yield better, external
