"""Which nodes can compute in integers at all, and what other runtimes will make of the result."""

from collections import Counter
from collections.abc import Mapping

from midge._base.arrays import FLOAT32, INT8, INT16, DType
from midge._graph import Graph, Node
from midge._operators.conv import CONVOLUTIONS
from midge._operators.registry import Operator, all_operators
from midge._quantize.kinds import is_constant, real_operands, real_results
from midge._quantize.linear import TRANSPOSED, is_linear

Widths = Mapping[Node, DType]  # the type in which each node computes

_CONVERSIONS = ("CAST", "QUANTIZE", "DEQUANTIZE")
# What TFLite Micro lacks, or gets wrong as docs/rounding.md tells, and for which there is no other form.
_NOT_IN_MICRO = """
    CEIL COS DIV EXP FLOOR GELU L2_POOL_2D LOG POW REDUCE_PROD ROUND SELECT SIN SQRT
"""
_NOT_IN_MICRO_INT16 = f"""{_NOT_IN_MICRO}
    ARG_MAX ARG_MIN CUMSUM GATHER GATHER_ND RESIZE_BILINEAR
    EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL
"""


def uniform_widths(graph: Graph, dtype: DType) -> dict[Node, DType]:
    """`dtype` wherever it can be had."""
    return {node: FLOAT32 if why_float(node, dtype) else dtype for node in graph.nodes}


def why_float(node: Node, dtype: DType) -> str:
    operator = all_operators().get(node.op, Operator())
    if node.op == "CUSTOM":
        return "a custom operator's types are its plug-in's to choose"
    if node.op in _CONVERSIONS:
        return "the model itself converts to or from float32 here"
    if node.op in (*CONVOLUTIONS, TRANSPOSED) and not is_linear(node):
        return "its weights are not constant"
    if node.op in ("FLOOR_DIV", "FLOOR_MOD"):
        return "TFLite applies it to stored integers, not to the values that they stand for"
    if node.op == "POW" and not is_constant(node.input(1)):
        return "its exponent is not constant"
    if dtype not in operator.lowerings or node.input(operator.typed_by).dtype != FLOAT32:
        return f"midge has no {dtype} form of it"
    return ""


def float_leftovers(widths: Widths, dtype: DType) -> list[str]:
    left = [node for node in widths if widths[node] == FLOAT32 and (real_operands(node) or real_results(node))]
    counts = Counter((node.op, why_float(node, dtype)) for node in left)
    names = {node.op: node.output.name for node in reversed(left) if node.outputs}
    return [
        f"{op} ({names.get(op, '')!r}{f' and {count - 1} more' if count > 1 else ''}): {reason}"
        for (op, reason), count in counts.items()
    ]


def missing_in_micro(widths: Widths) -> list[str]:
    """The operators of the result that TFLite Micro lacks or gets wrong."""
    lacking = {INT8: _NOT_IN_MICRO.split(), INT16: _NOT_IN_MICRO_INT16.split()}
    return sorted({f"{dtype} {node.op}" for node, dtype in widths.items() if node.op in lacking.get(dtype, ())})
