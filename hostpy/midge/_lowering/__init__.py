"""From a Graph as read to a Program: `prepare` settles shapes and constants, and `lower` emits layers."""

from midge._base.errors import UnsupportedError
from midge._graph import Graph
from midge._lowering.gaps import Gaps
from midge._operators.builder import Builder
from midge._operators.registry import lower_node
from midge._program import Program, Terminal


def lower(graph: Graph) -> Program:
    """The unoptimised program of a prepared graph."""
    builder, gaps = Builder(), Gaps()
    inputs = [Terminal(tensor, builder.span(tensor), graph.fixed_values(tensor)) for tensor in graph.inputs]
    for node in graph.nodes:
        try:
            lower_node(node, builder)
        except UnsupportedError as error:
            gaps.add(node, error)
        builder.finish(node)
    gaps.raise_any()
    outputs = [Terminal(tensor, builder.span(tensor)) for tensor in graph.outputs]
    return Program(inputs, outputs, builder.steps, graph.notes + builder.notes)
