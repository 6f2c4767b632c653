"""Running each sample three ways: the unoptimised program, the image on the host, and the image on a board."""

from collections.abc import Iterable, Sequence

import numpy as np

from midge._base.arrays import Array
from midge._base.errors import DeviceError
from midge._compiler.reference import Reference
from midge._device.device import ARENA, Device, checksum_of
from midge._device.running import write_inputs
from midge._image.compiled import Compiled, Placed, Result
from midge._sim import Simulator
from midge._verify.outcome import Mismatch, Verification

_POISONS = (0x9E37_79B9, 0x00, 0xFF)  # seeds for Device.fill: noise first


def verify_device(
    device: Device, compiled: Compiled, samples: Iterable[Sequence[Array]], stream: bool = False
) -> Verification:
    """`device` has `compiled` loaded. Each sample has an array for every input, with a sample axis of 1."""
    comparison = _Comparison(device, compiled, stream)
    mismatch, retries = None, device.link.retries
    for sample in samples:
        if mismatch := comparison.check_sample(sample):
            break
    return Verification(
        model=compiled.source.name,
        board=device.identity.board or device.link.port.name,
        samples=comparison.samples,
        layers=len(compiled.layers),
        tensors=comparison.tensors,
        retries=device.link.retries - retries,
        mismatch=mismatch,
    )


def _differences(expected: Array, actual: Array) -> Array:
    """Where the bytes differ, except that any NaN equals any other."""
    unsigned = f"u{expected.itemsize}"
    wrong: Array = np.asarray(expected.view(unsigned) != actual.view(unsigned))
    return wrong & ~(np.isnan(expected) & np.isnan(actual)) if expected.dtype == np.float32 else wrong


class _Comparison:
    def __init__(self, device: Device, compiled: Compiled, stream: bool) -> None:
        self._device, self._compiled, self._stream = device, compiled, stream
        self._reference = Reference(compiled)
        self._stepwise, self._whole = Simulator(compiled), Simulator(compiled)  # each keeps its own state
        self._next_layer = 0
        self.samples = self.tensors = 0

    def check_sample(self, sample: Sequence[Array]) -> Mismatch | None:
        compiled = self._compiled
        self._start(sample)
        reference = self._reference.run(sample, self._stream)
        for layer, result, host in self._stepwise.trace(sample, self._stream):
            self._run_through(layer)
            if mismatch := self._check(layer, result, reference.expected(result), host):
                return mismatch
        self._run_through(len(compiled.layers) - 1)

        finals = list(zip(compiled.outputs, reference.outputs, self._whole.run(sample, self._stream), strict=True))
        for index, (port, values) in enumerate(zip(compiled.inputs, sample, strict=True)):
            if compiled.options.keep_inputs or index in compiled.options.external_inputs:
                finals.append((port, values, values))
        return next(filter(None, (self._check(None, *final) for final in finals)), None)

    def _start(self, sample: Sequence[Array]) -> None:
        """A result that depends on what the arena held before must not go unnoticed."""
        compiled, state = self._compiled, self._compiled.state_bytes
        self._device.fill(ARENA + state, compiled.arena_bytes - state, _POISONS[self.samples % len(_POISONS)])
        if self.samples == 0 or (state and not self._stream):
            self._device.reset_state()
        write_inputs(self._device, compiled, sample)
        self._next_layer = 0
        self.samples += 1

    def _run_through(self, layer: int) -> None:
        if layer >= self._next_layer:
            self._device.run_layers(self._next_layer, layer + 1 - self._next_layer)
            self._next_layer = layer + 1

    def _check(self, layer: int | None, tensor: Placed, reference: Array | None, host: Array) -> Mismatch | None:
        host = host.reshape(tensor.shape)
        if reference is not None and _differences(reference.reshape(tensor.shape), host).any():
            return self._mismatch("compiler", layer, tensor, reference.reshape(tensor.shape), host)
        self.tensors += 1
        if self._device.checksum(tensor) == checksum_of(host):
            return None
        actual = self._device.read(tensor)
        if not _differences(host, actual).any():
            raise DeviceError(
                "the board's checksum of a tensor does not match the bytes that it then sent",
                "look for an interrupt or a DMA transfer that writes to the arena",
            )
        return self._mismatch("device", layer, tensor, host, actual)

    def _mismatch(self, culprit: str, layer: int | None, tensor: Placed, expected: Array, actual: Array) -> Mismatch:
        wrong = _differences(expected, actual)
        element = tuple(int(index) for index in np.unravel_index(wrong.argmax(), tensor.shape))
        return Mismatch(
            culprit=culprit,
            sample=self.samples - 1,
            layer=layer,
            operator="" if layer is None else self._compiled.layers[layer].operator,
            kernel="" if layer is None else self._compiled.layers[layer].kernel,
            tensor=tensor.name,
            element=tensor.in_whole(element) if isinstance(tensor, Result) else element,
            expected=expected[element].item(),
            actual=actual[element].item(),
            differing=int(wrong.sum()),
            elements=tensor.size,
        )
