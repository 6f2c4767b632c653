"""Rewrites of a Program. None changes a byte of any output."""

from midge._program import Program


def optimise(program: Program) -> Program:
    return program
