"""QUANTIZE and DEQUANTIZE between any two types, and weights that are stored smaller than they are computed."""

from typing import Any

import numpy as np

from midge._base.arrays import FLOAT16, FLOAT32, INT8, INT16, INT32, UINT8, Array
from midge._base.errors import require, supported
from midge._base.fixedpoint import quantize_multiplier
from midge._graph import Graph, Node, Tensor, constant
from midge._kernels.integers import type_code
from midge._kernels.quantize import Dequantize, Quantize
from midge._kernels.requantize import Requantize
from midge._operators.builder import Builder
from midge._operators.checks import constant_of, quantized
from midge._operators.elementwise import input_shape, lower_as, same_quantization, unary_fields
from midge._operators.registry import lowering, shape_rule
from midge._operators.tables import emit_lookup, every_value
from midge._program.memory import Span

FLOAT_WEIGHTS_NOTE = (
    "the model stores int8 or float16 weights but computes in float32, so they take 4 bytes each on the device; "
    "`midge quantize` makes a smaller and faster integer model"
)
_WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV", "UNIDIRECTIONAL_SEQUENCE_LSTM")
_INTEGERS = (INT8, UINT8, INT16, INT32)

shape_rule("QUANTIZE", "DEQUANTIZE")(input_shape)


def real_values(tensor: Tensor) -> Array:
    """A constant of any type, quantised as a whole or per channel, as float32."""
    values, quant = constant_of(tensor, "weights"), tensor.quant
    if values.dtype.kind == "f":
        return values.astype(FLOAT32)
    if quant is None:
        raise ValueError(f"{tensor.name!r} has no scale")
    shape = [1] * values.ndim
    if len(quant.scales) > 1:
        shape[quant.axis if values.ndim > 1 else 0] = len(quant.scales)
        require(np.broadcast_shapes(tuple(shape), values.shape) == values.shape, f"{tensor.name!r} has stray scales")
    zeros = np.broadcast_to(quant.zero_points, quant.scales.shape).reshape(shape)
    return np.asarray((values - zeros) * quant.scales.astype(np.float64).reshape(shape), FLOAT32)


def float_weights(tensor: Tensor, builder: Builder) -> Tensor:
    """The weights of a float32 layer as float32, however they are stored."""
    if tensor.dtype == FLOAT32:
        return tensor
    builder.note(FLOAT_WEIGHTS_NOTE)
    return constant(tensor.name, real_values(tensor))


def notes_on_weights(graph: Graph) -> list[str]:
    """For a graph as read: folding leaves no trace of weights that were dequantised."""
    widened = {
        node.output
        for node in graph.nodes
        if node.op == "DEQUANTIZE" and node.outputs and all(tensor.is_constant for tensor in node.operands)
    }
    weights = {node.optional(1) for node in graph.nodes if node.op in _WEIGHTED}
    return [FLOAT_WEIGHTS_NOTE] if widened & weights else []


def emit_rescaling(
    node: Node, builder: Builder, factor: float, negative_factor: float | None = None, **fields: Any
) -> None:
    """Scale the node's input by a factor, or by another below its zero point. From bytes to bytes it is a table."""
    x, y = node.input(), node.output
    multiplier, shift = quantize_multiplier(factor)
    negative_multiplier, negative_shift = quantize_multiplier(factor if negative_factor is None else negative_factor)
    supported(max(shift, negative_shift) <= 30, "scales over 2^30 times apart")
    fields = {"low": np.iinfo(y.dtype).min, "high": np.iinfo(y.dtype).max, **unary_fields(node, builder), **fields}
    layer = Requantize(
        **fields,
        input_zero=x.zero_point,
        output_zero=y.zero_point,
        multiplier=multiplier,
        negative_multiplier=negative_multiplier,
        shift=shift,
        negative_shift=negative_shift,
        input_type=type_code(x.dtype),
        output_type=type_code(y.dtype),
    )
    if x.dtype.itemsize == y.dtype.itemsize == 1:
        emit_lookup(node, builder, layer.apply(every_value(x.dtype)))
    else:
        builder.emit(layer)


@lowering("QUANTIZE", types=(FLOAT32,))
def lower_quantize(node: Node, builder: Builder) -> None:
    y = node.output
    if y.dtype == FLOAT16:
        lower_as("CAST", [node.input()], y, builder)
        return
    supported(y.dtype in (INT8, UINT8, INT16), "that output type")
    quantized(y)
    builder.emit(
        Quantize(**unary_fields(node, builder), scale=y.scale, zero=y.zero_point, integer_type=type_code(y.dtype))
    )


@lowering("QUANTIZE", types=_INTEGERS)
def lower_requantize(node: Node, builder: Builder) -> None:
    x, y = node.input(), node.output
    supported(y.dtype in _INTEGERS, "that output type")
    quantized(x, y)
    if same_quantization(x, y):
        builder.alias(y, builder.span(x))
    else:
        emit_rescaling(node, builder, x.scale / y.scale)


@lowering("DEQUANTIZE", types=(*_INTEGERS, FLOAT16))
def lower_dequantize(node: Node, builder: Builder) -> None:
    x, y = node.input(), node.output
    supported(y.dtype == FLOAT32, "that output type")
    if x.is_constant:
        builder.alias(y, Span.constant(real_values(x)))
    elif x.dtype == FLOAT16:
        lower_as("CAST", [x], y, builder)
    else:
        quantized(x)
        fields = unary_fields(node, builder)
        builder.emit(Dequantize(**fields, scale=x.scale, zero=x.zero_point, integer_type=type_code(x.dtype)))
