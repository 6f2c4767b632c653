"""Settling a graph: every shape is inferred afresh, constants are folded, and unused nodes go."""

from contextlib import suppress
from dataclasses import replace

from midge._base.errors import InputError, UnsupportedError
from midge._graph import Graph, Node, Tensor
from midge._lowering.evaluate import evaluate
from midge._lowering.gaps import Gaps
from midge._operators.builder import Builder
from midge._operators.generate import SHAPE_READERS
from midge._operators.registry import check_size, infer_shapes, lower_node


def prepare(graph: Graph) -> Graph:
    """The graph that lowering and the quantiser work on. It reuses, and changes, the tensors of `graph`."""
    _check_order(graph)
    nodes, gaps = [], Gaps()
    for node in graph.nodes:
        try:
            if not _settle(node):
                nodes.append(node)
        except UnsupportedError as error:
            gaps.add(node, error)
        except InputError:
            if not gaps:  # after a gap, shapes are only those stored
                raise
    if gaps:
        for node in nodes:
            _try_lowering(node, gaps)
        gaps.raise_any()
    return replace(graph, nodes=_used(nodes, graph.outputs))


def _settle(node: Node) -> bool:
    """Infer the node's shapes, and fold it if its inputs are constant. Returns whether it was folded."""
    infer_shapes(node)
    if node.op not in SHAPE_READERS and any(tensor.data is None or tensor.is_state for tensor in node.operands):
        return False
    for tensor, values in zip(node.outputs, evaluate(node, {}), strict=True):
        tensor.data = values[0]
    return True


def _try_lowering(node: Node, gaps: Gaps) -> None:
    with suppress(InputError):
        try:
            lower_node(node, Builder())
        except UnsupportedError as error:
            gaps.add(node, error)


def _check_order(graph: Graph) -> None:
    """Every tensor must be written once, before it is read."""
    advice = "convert the model again"
    if not graph.outputs:
        raise InputError("the model has no outputs", advice)
    known: set[Tensor] = set()

    def read(tensors: list[Tensor]) -> None:
        for tensor in tensors:
            check_size(tensor)
            if tensor not in known and tensor.data is None and not tensor.is_state and tensor.size:
                raise InputError(f"tensor {tensor.name!r} is read before anything computes it", advice)

    def written(tensors: list[Tensor]) -> None:
        for tensor in tensors:
            if tensor in known or tensor.data is not None or tensor.is_state:
                raise InputError(f"tensor {tensor.name!r} has more than one source", advice)
            known.add(tensor)

    written(graph.inputs)
    read(graph.inputs)
    for node in graph.nodes:
        read(node.operands)
        written(node.outputs)
    read(graph.outputs)


def _used(nodes: list[Node], outputs: list[Tensor]) -> list[Node]:
    """The nodes that an output or some state depends on."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.outputs) or any(tensor.is_state for tensor in node.operands):
            needed.update(node.operands)
            kept.append(node)
    return kept[::-1]
