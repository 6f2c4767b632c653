"""The simulator against the tflite-micro wheel, each on one thread of a fresh process. Like the wheel, for Linux."""

import hashlib
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

import midge
from benchmarks.samples import random_samples
from midge._api.compile import compiled_model
from midge._base.arrays import Array
from midge._base.errors import DeviceError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_WHEEL = "tflite_micro.python.tflite_micro.runtime"
_WHEEL_ARENA_BYTES = 8 << 20


@dataclass(frozen=True)
class Timing:
    seconds: float  # of processor time, from the model's file to the last output
    peak_bytes: int  # resident, of the whole process: Python and the samples too
    digest: bytes  # of the outputs


def compare(path: Path, samples: int) -> tuple[Timing, Timing]:
    """midge's and the wheel's. Fails unless their outputs are the same bytes."""
    compiled = compiled_model(path)
    inputs = random_samples(compiled.inputs, samples)
    os.environ.update(_ONE_THREAD)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        ours = pool.submit(_time_midge, path, inputs).result()
        theirs = pool.submit(_time_wheel, path, inputs, len(compiled.outputs)).result()
    if ours.digest != theirs.digest:
        raise DeviceError(f"{path}: the simulator and the wheel give different bytes", "see docs/rounding.md")
    return ours, theirs


def _time_midge(path: Path, inputs: list[Array]) -> Timing:
    run = midge.run  # imports it, which is not timed for the wheel either
    return _timed(lambda: run(path, inputs))


def _time_wheel(path: Path, inputs: list[Array], output_count: int) -> Timing:
    runtime = import_module(_WHEEL)

    def run() -> list[Array]:
        interpreter = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=_WHEEL_ARENA_BYTES)
        results = []
        for sample in zip(*inputs, strict=True):
            interpreter.reset()
            for index, values in enumerate(sample):
                interpreter.set_input(np.asarray(values), index)
            interpreter.invoke()
            results.append([interpreter.get_output(index).copy() for index in range(output_count)])
        return [np.stack(output) for output in zip(*results, strict=True)]

    return _timed(run)


def _timed(run: Callable[[], list[Array]]) -> Timing:
    start = time.process_time()
    outputs = run()
    seconds = time.process_time() - start
    # getrusage would report the parent's peak if that is higher.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))
    return Timing(seconds, int(peak_kib) * 1024, hashlib.sha256(b"".join(x.tobytes() for x in outputs)).digest())
