"""Running a model on samples."""

from typing import Unpack

import numpy as np

from midge._api.compile import CompileOptions, ModelLike, compiled_model
from midge._base.arrays import Array
from midge._data import Data, open_data
from midge._sim import Simulator

_BATCH_BYTES = 8 << 20  # of inputs read at once


def run(
    model: ModelLike,
    data: Data,
    *,
    stream: bool = False,
    pictures: str | None = None,
    **options: Unpack[CompileOptions],
) -> list[Array]:
    """The model's outputs, in their own types and shapes, each with a leading sample axis.

    State is reset before each sample unless `stream` is set.
    """
    compiled = compiled_model(model, **options)
    dataset = open_data(data, compiled.inputs, pictures)
    simulator = Simulator(compiled)
    batch = max(1, _BATCH_BYTES // max(1, sum(port.nbytes for port in compiled.inputs)))
    pieces = [simulator.run(inputs, stream) for inputs in dataset.batches(batch)]
    return [np.concatenate(output) for output in zip(*pieces, strict=True)]
