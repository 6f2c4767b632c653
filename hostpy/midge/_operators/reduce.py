"""Means, sums and the other reductions."""

from midge._base.arrays import FLOAT32, INT8, INT16, Shape
from midge._base.fixedpoint import INT32_MAX
from midge._graph import Node
from midge._kernels import reduce_f32
from midge._kernels.add import Scaling
from midge._kernels.mean import MeanS8, MeanS16
from midge._operators.add import scaling
from midge._operators.axes import axes_of, lane_fields
from midge._operators.builder import Builder
from midge._operators.checks import quantized, same_type, supported
from midge._operators.registry import lowering, shape_rule

_FLOAT_KERNELS: dict[str, type[reduce_f32.ReduceF32]] = {
    "SUM": reduce_f32.SumF32,
    "MEAN": reduce_f32.MeanF32,
    "REDUCE_PROD": reduce_f32.ProductF32,
    "REDUCE_MAX": reduce_f32.GreatestF32,
    "REDUCE_MIN": reduce_f32.LeastF32,
}


@shape_rule(*_FLOAT_KERNELS, "REDUCE_ANY", "REDUCE_ALL")
def reduced_shape(node: Node) -> Shape:
    axes, keep = axes_of(node), node.options.get("keep_dims")
    return tuple(
        1 if axis in axes else size for axis, size in enumerate(node.input().shape) if keep or axis not in axes
    )


@lowering(*_FLOAT_KERNELS, types=(FLOAT32,))
def lower_float_reduction(node: Node, builder: Builder) -> None:
    same_type(node.input(), node.output)
    builder.emit(_FLOAT_KERNELS[node.op](**lane_fields(node, builder, axes_of(node))))


def _divided(factor: Scaling, count: int) -> Scaling:
    """As TFLite divides a multiplier: by shifting it up, and truncating."""
    bits = min(count.bit_length() - 1, 31 + factor.shift)
    return Scaling(multiplier=(factor.multiplier << bits) // count, shift=factor.shift - bits, zero=factor.zero)


@lowering("MEAN", "SUM", types=(INT8, INT16))
def lower_quantized_sum(node: Node, builder: Builder) -> None:
    x, y = node.input(), node.output
    same_type(x, y)
    quantized(x, y)
    fields = lane_fields(node, builder, axes_of(node))
    count, factor = fields["count"], scaling(x.scale / y.scale, y)
    supported(count * (2 ** (8 * x.dtype.itemsize - 1) + abs(x.zero_point)) <= INT32_MAX + 1, "sums beyond 32 bits")
    factor = _divided(factor, max(count, 1)) if node.op == "MEAN" else factor
    builder.emit((MeanS8 if x.dtype == INT8 else MeanS16)(**fields, bias=-count * x.zero_point, output_scaling=factor))
