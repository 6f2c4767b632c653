"""What the kernels share that rescale each sum exactly, in C: those for int16, for one pixel and for odd factors."""

from dataclasses import replace
from typing import Any

import numpy as np

from midge._base.arrays import INT8, INT16, Array
from midge._base.fixedpoint import reduce_multiplier
from midge._kernels.conv import Conv
from midge._kernels.conv_tiled import TiledConv
from midge._program.memory import Span
from midge._program.records import U8, In


class ScalarExactConv(TiledConv):
    bias: In
    multipliers: In  # int32, one for each channel or for all
    shifts: In  # int8, likewise
    factor_step: U8  # 0 if all channels share a factor
    output_bytes: U8
    wide: U8

    @staticmethod
    def exact_fields(conv: Conv, bias: Array, shared: bool = True) -> dict[str, Any]:
        """With `shared`, a factor that every channel has is stored once."""
        rescale = conv.rescale
        if rescale.wide:
            rescale = replace(rescale, multipliers=reduce_multiplier(rescale.multipliers) << 16)
        shared = shared and not np.ptp(rescale.multipliers) and not np.ptp(rescale.shifts)
        rescale = rescale.of(slice(1 if shared else None))
        return {
            "bias": Span.constant(bias),
            "multipliers": Span.constant(rescale.multipliers.astype(np.int32)),
            "shifts": Span.constant(rescale.shifts.astype(INT8)),
            "factor_step": int(not shared),
            "output_bytes": conv.output_type.itemsize,
            "wide": rescale.wide,
        }

    def unpacked_exactly(self, weights: Array, bias: Array, **rest: Any) -> Conv:
        count = self.out_channels if self.factor_step else 1
        return self.unpacked(
            weights,
            bias,
            np.broadcast_to(self.multipliers.array(np.int32, count), self.out_channels),
            np.broadcast_to(self.shifts.array(INT8, count), self.out_channels),
            wide=bool(self.wide),
            output_type=INT8 if self.output_bytes == 1 else INT16,
            **rest,
        )


def suits_32_bits(conv: Conv) -> bool:
    """Whether `midge_scalar_rescale` can finish its sums."""
    return conv.sums_fit(32) and not (conv.rescale.wide and conv.rescale.shifts.max() > -2)
