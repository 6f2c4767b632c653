"""The unoptimised program, which shares no rewrite, packing or arena plan with the image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from midge._base.arrays import Array
from midge._compiler import unoptimised_program
from midge._image.compiled import Compiled, Result
from midge._program.memory import Buffer, Memory


@dataclass(frozen=True)
class ReferenceRun:
    outputs: list[Array]
    tensors: dict[str, Array]

    def expected(self, result: Result) -> Array | None:
        """What `result` should hold for each sample. None for a tensor that only another release's lowering has."""
        whole = self.tensors.get(result.key)
        if whole is None or whole.dtype != result.dtype or whole.ndim != len(result.shape) + 1:
            return None
        if result.channels is not None:
            whole = whole[..., list(result.channels)]
        if result.shape:
            whole = whole.take(result.first_row + np.arange(result.shape[result.row_axis]), result.row_axis + 1)
        return whole


class Reference:
    def __init__(self, compiled: Compiled) -> None:
        self._program = unoptimised_program(compiled.source, compiled.options)
        buffers = {span.buffer for step in self._program.steps for span in step.layer.writes}
        self._states = [buffer for buffer in buffers if buffer.initial is not None]
        self.reset()

    def reset(self) -> None:
        self._kept: dict[Buffer, Array] = {}

    def run(self, inputs: Sequence[Array], stream: bool = False) -> ReferenceRun:
        """Every tensor of every sample is kept, so give it few; `stream` takes one sample at a time."""
        memory = Memory(len(inputs[0]) if inputs else 1)
        for buffer, content in self._kept.items() if stream else ():
            memory.bytes_of(buffer)[:] = content
        for terminal, values in zip(self._program.inputs, inputs, strict=True):
            memory.write(terminal.span, values)
        tensors: dict[str, Array] = {}
        for step in self._program.steps:
            with np.errstate(all="ignore"):
                step.layer.execute(memory)
            tensors |= {x.key: memory.read(x.span, x.dtype, *x.shape).copy() for x in step.results}
        if stream:
            self._kept = {buffer: memory.bytes_of(buffer)[-1] for buffer in self._states}
        outputs = [memory.read(x.span, x.tensor.dtype, *x.tensor.shape) for x in self._program.outputs]
        return ReferenceRun(outputs, tensors)
