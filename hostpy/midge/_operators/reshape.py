"""Operators that change only a shape, and so cost nothing."""

from math import prod

from midge._base.arrays import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8, Shape
from midge._graph import Node
from midge._operators.builder import Builder
from midge._operators.checks import constant_of, require, same_type
from midge._operators.registry import lowering, shape_rule

ANY_TYPE = (INT8, INT16, FLOAT32, INT32, BOOL, UINT8, FLOAT16, INT64)


@shape_rule("RESHAPE")
def reshape_shape(node: Node) -> Shape:
    x, target = node.input(), node.optional(1)
    if target is not None and len(target.shape) == 1:
        wanted = constant_of(target, "a shape").tolist()
    else:
        wanted = list(node.options.get("new_shape") or node.output.shape)
    if wanted == [0] and x.size == 1:  # how old converters wrote a scalar
        return ()
    if wanted.count(-1) == 1:
        wanted[wanted.index(-1)] = x.size // max(1, -prod(wanted))
    require(prod(wanted) == x.size, f"it cannot give {list(x.shape)} the shape {wanted}")
    return tuple(wanted)


@lowering("RESHAPE", types=ANY_TYPE)
def lower_reshape(node: Node, builder: Builder) -> None:
    same_type(node.input(), node.output)
    builder.alias(node.output, builder.span(node.input()))
