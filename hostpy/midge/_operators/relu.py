"""The rectifiers as operators of their own."""

import numpy as np

from midge._base.arrays import FLOAT32, INT8, INT16
from midge._graph import Node
from midge._kernels.clamp import Clamp
from midge._operators.activation import stored_range
from midge._operators.builder import Builder
from midge._operators.checks import quantized, same_type
from midge._operators.elementwise import input_shape, same_quantization, unary_fields
from midge._operators.quantize import requantizer
from midge._operators.registry import lowering, shape_rule

_ENDS = {"RELU": (0.0, np.inf), "RELU6": (0.0, 6.0), "RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0)}

shape_rule(*_ENDS)(input_shape)


@lowering(*_ENDS, types=(INT8, INT16, FLOAT32))
def lower_relu(node: Node, builder: Builder) -> None:
    x, y = node.input(), node.output
    same_type(x, y)
    low, high = _ENDS[node.op]
    if x.dtype != FLOAT32:
        quantized(x, y)
        low, high = stored_range((low, high), y)
        if not same_quantization(x, y):
            factor = float(np.float32(x.scale) / np.float32(y.scale))
            builder.emit(requantizer(node, builder, factor, factor, (low, high)))
            return
    builder.emit(Clamp(**unary_fields(node, builder), dtype=x.dtype, low=low, high=high))
