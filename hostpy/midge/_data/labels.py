"""Class numbers, from the forms in which users keep them."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from midge._base.arrays import Array
from midge._base.errors import InputError
from midge._data.stored import Stored, log

LABEL_NAMES = ("labels", "label", "class", "target", "targets", "y")


def labels_from_names(names: Sequence[str]) -> Array:
    """Names that are all numbers stand for themselves; others are numbered in sorted order."""
    classes = sorted(set(names))
    digits = [name.removesuffix(".0") for name in classes]
    if all(text.isdecimal() and len(text) < 10 for text in digits):
        numbers = dict(zip(classes, map(int, digits), strict=True))
    else:
        numbers = {name: number for number, name in enumerate(classes)}
        listed = ", ".join(f"{number} {name!r}" for number, name in enumerate(classes[:20]))
        log.info(f"the classes are numbered in sorted order: {listed}{', ...' * (len(classes) > 20)}")
        _warn_of_look_alikes(classes)
    return np.array([numbers[name] for name in names], np.int64)


def _warn_of_look_alikes(classes: Sequence[str]) -> None:
    """One stray spelling would shift the numbers of all later classes."""
    seen: dict[str, str] = {}
    for name in classes:
        letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
        if (other := seen.setdefault(letters, name)) != name:
            log.warning(f"{other!r} and {name!r} count as two classes; if they are one, spell them alike")
            return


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
