"""What calibration remembers of a tensor, in a size that does not grow with the number of samples."""

import numpy as np

from midge._base.arrays import FLOAT32, Array

_DROPPED_BITS = 18  # of a float32, which leaves 32 bins for each power of two, whatever the range turns out to be
_BINS = 1 << (32 - _DROPPED_BITS)
_PEAKS = 9


class Distribution:
    def __init__(self) -> None:
        self._bins = np.zeros(0, np.int64)
        self._counts = np.zeros(0, np.int64)
        self.highs: Array = np.zeros(0)  # the greatest of the samples' maxima, the greatest first
        self.lows: Array = np.zeros(0)  # the least of their minima, the least first

    def add(self, values: Array) -> None:
        """`values` are finite, and have a leading sample axis."""
        rows = np.ascontiguousarray(values, FLOAT32).reshape(len(values), -1)
        if not rows.size:
            return
        self.highs = np.sort(np.append(self.highs, rows.max(axis=1)))[::-1][:_PEAKS].copy()
        self.lows = np.sort(np.append(self.lows, rows.min(axis=1)))[:_PEAKS].copy()
        counts = np.bincount((rows.view(np.uint32) >> _DROPPED_BITS).ravel(), minlength=_BINS)
        counts[self._bins] += self._counts
        counts[[0, _BINS // 2]] = 0  # zero is always stored exactly
        self._bins = np.flatnonzero(counts)
        self._counts = counts[self._bins]

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and greatest value, or zero if that lies beyond them."""
        return float(self.lows.min(initial=0)), float(self.highs.max(initial=0))

    def histogram(self) -> tuple[Array, Array]:
        """The values other than zero, and how often each was seen."""
        middles = (self._bins.astype(np.uint32) << _DROPPED_BITS) | np.uint32(1 << (_DROPPED_BITS - 1))
        return np.clip(middles.view(FLOAT32).astype(np.float64), *self.extremes), self._counts
