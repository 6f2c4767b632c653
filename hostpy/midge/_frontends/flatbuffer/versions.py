"""The version of an operator that a file must declare, so that a runtime too old for it refuses by name."""

from midge._base.arrays import INT8, INT16
from midge._graph import Node

_INTEGERS_SINCE_2 = """
    ADD ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL CONCATENATION DEQUANTIZE EQUAL GATHER GELU GREATER GREATER_EQUAL
    L2_NORMALIZATION LESS LESS_EQUAL LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM MUL NOT_EQUAL PACK PAD PADV2
    REDUCE_MAX REDUCE_MIN RELU RELU6 RSQRT SELECT SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SQUARED_DIFFERENCE STRIDED_SLICE
    SUB SUM TANH TRANSPOSE UNPACK
"""
_INTEGER_VERSIONS = dict.fromkeys(_INTEGERS_SINCE_2.split(), 2) | {
    "CONV_2D": 3,
    "DEPTHWISE_CONV_2D": 3,
    "RESIZE_BILINEAR": 3,
    "RESIZE_NEAREST_NEIGHBOR": 3,
    "FULLY_CONNECTED": 4,
    "TRANSPOSE_CONV": 4,
}


def version_of(node: Node) -> int:
    """As the TFLite converter declares them."""
    if node.op == "BROADCAST_TO":  # LiteRT has no version 1 of it
        return 2
    if not any(tensor.quant and tensor.dtype in (INT8, INT16) for tensor in node.operands):
        return 1
    if node.op == "CONV_2D" and node.input(0).shape[-1:] != node.input(1).shape[-1:]:
        return 6  # in groups
    if node.op == "FULLY_CONNECTED" and node.options.get("keep_num_dims"):
        return 5
    return _INTEGER_VERSIONS.get(node.op, 1)
