"""Translating an ONNX model, node by node."""

from collections import ChainMap, Counter
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager

import numpy as np
import onnx

from midge._base.arrays import INT32, INT64
from midge._base.errors import InputError, UnsupportedError, require
from midge._base.limits import MAX_LAYERS
from midge._base.source import Source
from midge._base.text import printable
from midge._frontends.onnx.builder import Builder, check_shape
from midge._frontends.onnx.call import Call
from midge._frontends.onnx.files import EXPORT_AGAIN, element_type, parse, to_array
from midge._frontends.onnx.operators import TRANSLATORS
from midge._frontends.onnx.ports import channels_first_names, input_shape, port_order
from midge._frontends.onnx.rewrites import simplify
from midge._frontends.onnx.value import Value
from midge._graph import Graph, Tensor

OLDEST_OPSET = 7
MAX_NODES = 4 * MAX_LAYERS
_STANDARD = ("", "ai.onnx")
_QUANTISED = ("Quantize", "Dequantize", "QLinear", "Integer", "QGemm")

# None stands for the result of a node that could not be translated.
Scope = MutableMapping[str, Value | None]


def read(source: Source, channels_last: bool) -> Graph:
    model = parse(source.name, source.content)
    with np.errstate(all="ignore"):
        return _Reader(printable(source.name), model).read(channels_last)


class _Reader:
    def __init__(self, name: str, model: onnx.ModelProto) -> None:
        self.name, self.graph = name, model.graph
        self.opset = max((entry.version for entry in model.opset_import if entry.domain in _STANDARD), default=0)
        self.builder = Builder()
        self.notes: list[str] = []
        self.missing: Counter[str] = Counter()

    def read(self, channels_last: bool) -> Graph:
        self._check_kind()
        turned = channels_first_names(self.graph) if channels_last else set()
        weights = {tensor.name for tensor in self.graph.initializer}
        ports = [port for port in self.graph.input if port.name not in weights]
        self.builder.names.update(str(port.name) for port in (*ports, *self.graph.output))
        scope: Scope = {}
        inputs = [self._input(port, port.name in turned, scope) for port in ports]
        results = self._run(self.graph, scope)
        self._refuse_missing()
        outputs: list[Tensor] = []
        for port, value in zip(self.graph.output, results, strict=True):
            assert value is not None
            outputs.append(self._output(port, value, port.name in turned, outputs))
        graph = Graph(inputs, outputs, self.builder.nodes, self.notes)
        simplify(graph, self.builder)
        self.missing.update("Erf outside a GELU" for node in graph.nodes if node.op == "ERF")
        self._refuse_missing()
        for port, tensor in zip(self.graph.output, graph.outputs, strict=True):
            tensor.name = str(port.name)
        return graph

    def _check_kind(self) -> None:
        ops = {str(node.op_type) for node in self.graph.node}
        if quantised := sorted(op for op in ops if any(word in op for word in _QUANTISED)):
            raise UnsupportedError(
                f"{self.name} is already quantised: it uses {printable(', '.join(quantised))}",
                "bring the float ONNX model, and quantise it with `midge quantize`",
            )
        if self.opset < OLDEST_OPSET:
            raise UnsupportedError(
                f"{self.name} uses opset {self.opset}; the oldest that midge reads is {OLDEST_OPSET}",
                "export again with a newer opset_version",
            )
        if len(self.graph.node) > MAX_NODES:
            raise InputError(f"{self.name} has {len(self.graph.node):,} nodes; the limit is {MAX_NODES:,}")

    def _refuse_missing(self) -> None:
        if self.missing:
            listed = "".join(f"\n  {printable(what)} ({n}x)" for what, n in sorted(self.missing.items()))
            raise UnsupportedError(
                f"{self.name} uses ONNX operators that midge does not support:{listed}",
                "replace them in the model, or do that work outside it; docs/onnx.md lists what is supported",
            )

    @contextmanager
    def _checking(self, subject: str) -> Iterator[None]:
        """A damaged file can break any assumption of a translator, and of NumPy beneath it."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.name}: cannot read {printable(subject)}: {printable(str(error))[:300]}", EXPORT_AGAIN
            ) from error

    def _input(self, port: onnx.ValueInfoProto, turned: bool, scope: Scope) -> Tensor:
        with self._checking(f"the input {port.name!r}"):
            shape = input_shape(port, self.notes)
            check_shape(shape)
            dtype = element_type(port.type.tensor_type.elem_type)
        order = port_order(len(shape), turned)
        stored = tuple(shape[axis] for axis in order if axis is not None)
        tensor = Tensor(str(port.name), INT32 if dtype == INT64 else dtype, stored)
        scope[port.name] = Value.of(self.builder, tensor).result(tensor, order)
        self._note_changes("input", port, tensor, shape)
        return tensor

    def _output(self, port: onnx.ValueInfoProto, value: Value, turned: bool, taken: list[Tensor]) -> Tensor:
        self.builder.scope = str(port.name)
        with self._checking(f"the output {port.name!r}"):
            tensor = value.arranged(port_order(value.rank, turned))
            if self.builder.position(tensor) < 0 or tensor in taken:  # each output needs its own name
                inputs = [tensor, self.builder.integers(tensor.shape)]
                tensor = self.builder.emit("RESHAPE", inputs, tensor.shape, new_shape=tensor.shape)
        self._note_changes("output", port, tensor, value.shape)
        return tensor

    def _note_changes(self, role: str, port: onnx.ValueInfoProto, tensor: Tensor, shape: Sequence[int]) -> None:
        subject, kinds = f"the {role} {port.name!r}", onnx.TensorProto
        if port.type.tensor_type.elem_type in (kinds.INT64, kinds.DOUBLE, kinds.FLOAT16, kinds.BFLOAT16):
            self.notes.append(f"{subject} becomes {tensor.dtype}")
        if tensor.shape != shape:
            self.notes.append(f"{subject} becomes channels-last: {tensor.shape}")

    def _run(self, graph: onnx.GraphProto, scope: Scope) -> list[Value | None]:
        for tensor in graph.initializer:
            with self._checking(f"the weights {tensor.name!r}"):
                scope[tensor.name] = Value.known(self.builder, to_array(tensor))
        for node in graph.node:
            with self._checking(f"the {node.op_type} node {node.name or ', '.join(map(str, node.output))!r}"):
                results = self._translate(node, scope)
            for index, name in enumerate(node.output):
                if results is None or index < len(results):
                    scope[name] = results[index] if results else None
        with self._checking("the outputs"):
            return [self._look_up(port.name, graph, scope) for port in graph.output]

    def _look_up(self, name: str, graph: onnx.GraphProto, scope: Scope) -> Value | None:
        if name not in scope:
            maker = next((node for node in graph.node if name in node.output[1:]), None)
            require(maker, f"nothing computes {name!r}")
            assert maker is not None
            self.missing[f"{maker.op_type} with its output {list(maker.output).index(name)} in use"] += 1
            scope[name] = None
        return scope[name]

    def _translate(self, node: onnx.NodeProto, scope: Scope) -> Sequence[Value | None] | None:
        if node.domain not in _STANDARD or node.op_type not in (*TRANSLATORS, "If"):
            self.missing[f"{node.domain}.{node.op_type}".lstrip(".")] += 1
            return None
        inputs = [self._look_up(name, self.graph, scope) if name else None for name in node.input]
        if any(name and value is None for name, value in zip(node.input, inputs, strict=True)):
            return None
        self.builder.scope = str(next((name for name in node.output if name), node.op_type))
        attributes = {attribute.name: attribute for attribute in node.attribute}
        call = Call(self.builder, node.op_type, self.opset, inputs, attributes, len(node.output))
        try:
            if node.op_type == "If":
                branch = "then_branch" if call.constant(0, "a condition").item() else "else_branch"
                return self._run(call.attribute(branch), ChainMap({}, scope))
            results = TRANSLATORS[node.op_type](call)
        except UnsupportedError as error:
            self.missing[f"{node.op_type} with {error.cause}"] += 1
            return None
        return [results] if isinstance(results, Value) else results
