"""A midge plug-in: add a bias to a float32 vector, and give float32, float16 or int32.

The operator's options are 8 little-endian bytes: the bias as a float32, and the output's TensorType as a uint32.
"""

import struct
from typing import Any

import numpy as np

INTERFACE_VERSION = 1
CUSTOM_CODE = "AddBias"
C_SOURCE = "add_bias.c"

OUTPUT_TYPES = {0: "float32", 1: "float16", 2: "int32"}


def infer(inputs: list[Any], options: bytes) -> list[tuple[tuple[int, ...], str]]:
    _, output_type = struct.unpack("<fI", options)
    if len(inputs) != 1 or inputs[0].dtype != np.float32:
        raise ValueError("AddBias takes one float32 input")
    return [(inputs[0].shape, OUTPUT_TYPES[output_type])]


def execute(inputs: list[Any], outputs: list[Any], options: bytes) -> None:
    bias, _ = struct.unpack("<fI", options)
    sums = inputs[0].data + np.float32(bias)
    if outputs[0].dtype == np.int32:  # towards zero, saturating; NaN gives 0
        sums = np.clip(np.nan_to_num(sums.astype(np.float64)), -(2**31), 2**31 - 1)
    outputs[0].data[...] = sums
