"""Checking the numbers that callers of the Python API give."""

import math

import numpy as np

from midge._base.errors import InputError


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    """As a plain int, also from a NumPy integer or from a float such as 32e3."""
    if isinstance(value, int | float | np.integer) and least <= value <= most and value % 1 == 0:
        return int(value)
    limits = f"from {least:,} " + ("up" if most == math.inf else f"to {most:,}")
    raise InputError(f"{name} cannot be {value!r}", f"a whole number {limits}")
