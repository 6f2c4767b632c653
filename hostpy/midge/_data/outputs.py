"""Writing a model's results."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from midge._base.arrays import Array
from midge._base.errors import InputError
from midge._base.files import PathLike, write_file


def write_outputs(path: PathLike, arrays: Sequence[Array]) -> None:
    """An .npz of output_0, output_1...; or, by its suffix, a lone output as .npy, .csv or .bin."""
    suffix, content = Path(path).suffix.lower(), io.BytesIO()
    if suffix not in (".npy", ".csv", ".bin"):
        named: dict[str, Any] = {f"output_{index}": array for index, array in enumerate(arrays)}
        np.savez(content, **named)
    elif len(arrays) != 1:
        raise InputError(f"a {suffix} file holds one output, but the model has {len(arrays)}", "an .npz file")
    elif suffix == ".npy":
        np.save(content, arrays[0])
    elif suffix == ".csv":
        rows = arrays[0].reshape(len(arrays[0]), -1)
        np.savetxt(content, rows, fmt="%.9e" if rows.dtype.kind == "f" else "%d", delimiter=",")
    else:
        content.write(arrays[0].astype(arrays[0].dtype.newbyteorder("<")).tobytes())
    write_file(path, content.getvalue())
