"""Operators that normalise each row, other than the int8 softmax."""

from midge._base.arrays import FLOAT32
from midge._graph import Node
from midge._kernels.normalize_f32 import L2NormalizeF32, LogSoftmaxF32, SoftmaxF32
from midge._operators.axes import row_fields
from midge._operators.builder import Builder
from midge._operators.checks import same_type, supported
from midge._operators.registry import lowering, shape_rule
from midge._operators.softmax import softmax_shape

shape_rule("LOG_SOFTMAX", "L2_NORMALIZATION")(softmax_shape)


@lowering("SOFTMAX", "LOG_SOFTMAX", types=(FLOAT32,))
def lower_float_softmax(node: Node, builder: Builder) -> None:
    same_type(node.input(), node.output)
    kernel = SoftmaxF32 if node.op == "SOFTMAX" else LogSoftmaxF32
    builder.emit(kernel(**row_fields(node, builder), beta=node.options.get("beta", 1.0)))


def _check_l2_normalization(node: Node) -> None:
    same_type(node.input(), node.output)
    supported(node.options.get("fused_activation_function", "NONE") == "NONE", "a fused activation")


@lowering("L2_NORMALIZATION", types=(FLOAT32,))
def lower_float_l2_normalization(node: Node, builder: Builder) -> None:
    _check_l2_normalization(node)
    builder.emit(L2NormalizeF32(**row_fields(node, builder)))
