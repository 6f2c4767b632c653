"""Class numbers, from the forms in which users keep them."""

from collections.abc import Sequence

import numpy as np

from midge._base.arrays import Array
from midge._base.errors import InputError
from midge._data.stored import Stored

LABEL_NAMES = ("labels", "label", "class", "target", "targets", "y")


def labels_from_names(names: Sequence[str]) -> Array:
    """Names that are all numbers stand for themselves; others are numbered in sorted order."""
    classes = sorted(set(names))
    digits = [name.removesuffix(".0") for name in classes]
    if all(text.isdecimal() and len(text) < 10 for text in digits):
        numbers = dict(zip(classes, map(int, digits), strict=True))
    else:
        numbers = {name: number for number, name in enumerate(classes)}
    return np.array([numbers[name] for name in names], np.int64)


def labels_from_array(stored: Stored, samples: int) -> Array:
    """A class number, a class name or a one-hot row for each sample."""
    if stored.size != samples and stored.shape[:1] != (samples,):
        raise InputError(
            f"{stored.name} has shape {stored.shape}, but there are {samples:,} samples",
            "one label for each sample",
        )
    values = stored.whole().reshape(samples, -1)
    if values.dtype.kind in "SU" and values.shape[1] == 1:
        return labels_from_names([str(name) for name in values[:, 0].tolist()])
    if values.dtype.kind in "biuf":
        if values.shape[1] > 1:
            return np.asarray(values.argmax(axis=1), np.int64)
        if np.all((np.abs(values) < 1 << 31) & (values == np.floor(values))):
            return values[:, 0].astype(np.int64)
    raise InputError(f"{stored.name} does not hold classes", "class numbers, class names or one-hot rows")
