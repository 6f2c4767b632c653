"""Running one node on the host, through the very kernels that a device would use."""

from collections.abc import Mapping

import numpy as np

from midge._base.arrays import Array
from midge._graph import Node, Tensor
from midge._operators.builder import Builder
from midge._operators.registry import lower_node
from midge._program.memory import Memory


def evaluate(node: Node, values: Mapping[Tensor, Array], samples: int = 1) -> list[Array]:
    """The node's outputs, given its inputs that are not constant. All have a leading sample axis."""
    builder, memory = Builder(), Memory(samples)
    lower_node(node, builder)
    builder.finish(node)
    for tensor in node.operands:
        if tensor in values:
            memory.write(builder.span(tensor), values[tensor], tensor.dtype)
    with np.errstate(all="ignore"):
        for step in builder.steps:
            step.layer.execute(memory)
    return [memory.read(builder.span(tensor), tensor.dtype, *tensor.shape).copy() for tensor in node.outputs]
