"""Rewrites of a Program. None changes a byte of any output."""

from midge._optimise.activations import fold_activations
from midge._optimise.constant_channels import fold_constant_channels
from midge._optimise.dead_channels import remove_dead_channels
from midge._optimise.padding import fold_padding
from midge._program import Program


def optimise(program: Program) -> Program:
    for rewrite in (fold_activations, fold_padding, fold_constant_channels, remove_dead_channels):
        program = rewrite(program)
    return program
