"""Convolution, pointwise and grouped, as a product of patches and filters."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from midge._base.arrays import INT8, INT16, Array
from midge._kernels.conv import Conv
from midge._kernels.conv_tiled import MAX_TILED_DEPTH, TiledConv, padded
from midge._kernels.helium import layout
from midge._kernels.helium.finish import Finish, Finishing
from midge._kernels.helium.layout import ceil_div
from midge._kernels.variants import variants
from midge._program.layer import Kernel, Sweep
from midge._program.memory import Span
from midge._program.records import U8

GROUPED_TILE_PIXELS = 16  # in place, where only the overlap of output and input limits it


class Reading(IntEnum):
    """Where the patches are."""

    IN_PLACE = 0
    STRIP = 1  # overlapping each other, in a copy of the columns that a tile sees
    PATCHES = 2  # each copied whole


class HeliumConv(TiledConv, Finishing, source="kernels/helium/conv.c"):
    """Tiles stop at the end of a row. runtime/src/micro/helium/gemm.h gives the layout of each group's constants."""

    is_short: U8
    reading: U8

    def configure(self) -> Conv:
        window, lanes = self.window, self.lanes()
        tiles = self.groups * ceil_div(self.group_out_channels, 4)
        shapes = (np.int32, (1, 4)), (INT8, (ceil_div(self.depth, lanes), 4, lanes)), (np.int32, (2, 4))

        def channels(part: Array) -> Array:
            by_group = layout.from_tiles(part).reshape(self.groups, -1, part.shape[1], *part.shape[3:])
            return np.concatenate(by_group[:, : self.group_out_channels])

        bias, steps, scales = map(channels, layout.parted(self.packed, tiles, *shapes))
        weights = layout.from_steps(steps, self.depth).reshape(len(steps), window.width, window.height, -1)
        return self.finishing(weights.swapaxes(1, 2), bias[:, 0], scales)

    def sweep(self, source: Span) -> Sweep | None:
        if self.reading == Reading.IN_PLACE:
            return layout.row_sweep(self, 2 if self.groups == 1 else self.tile_pixels, gathered=False)
        return layout.row_sweep(self, self.tile_pixels, gathered=self.groups == 1)

    def estimated_cycles(self) -> int:
        window, steps = self.window, ceil_div(self.depth, self.lanes())
        rows, tiles = window.batches * window.out_height, ceil_div(self.group_out_channels, 4)
        pair = 22 + tiles * (14 * steps + 2 * self.finish_cycles() + 4)
        single = 40 + tiles * (10 * steps + self.finish_cycles() + 6)
        row = window.out_width // 2 * pair + window.out_width % 2 * single
        calls = ceil_div(window.out_width, self.tile_pixels)
        row += calls * 80
        if self.reading != Reading.IN_PLACE:
            piece = self.group_in_channels * self.input_type.itemsize
            copies = 1 if self.reading == Reading.STRIP else window.width
            scatters = piece <= 8 and self.groups == copies == 1
            vectors = ceil_div(self.scratch.size, 16 if scatters else min(piece, 16))
            row += calls * (40 + copies * (40 + 12 * window.height) + 6 * vectors)
        return 80 + rows * self.groups * row


class HeliumConvS8Fast(HeliumConv, id=500):
    fast = True


class HeliumConvS8(HeliumConv, id=501):
    pass


class HeliumConvS8S16(HeliumConv, id=502):
    output_type = INT16


class HeliumConvS16(HeliumConv, id=503):
    input_type = output_type = INT16


@variants(Conv, "helium")
def convolutions(conv: Conv) -> Iterator[Kernel]:
    finish = Finish.of(layout.as_one_row(conv))
    kernels = HeliumConvS8Fast, HeliumConvS8, HeliumConvS8S16, HeliumConvS16
    kernel = finish and finish.first_suited(kernels, finish.saturates_from_int16)
    if not finish or not kernel or conv.filters.shape[1] > MAX_TILED_DEPTH:
        return
    conv = finish.conv
    filters = conv.weights.swapaxes(1, 2).reshape(conv.out_channels, -1)

    def tiled(values: Array) -> Array:
        by_group = padded(values.reshape(conv.groups, -1, *values.shape[1:]), 1, 4)
        return layout.to_tiles(np.concatenate(by_group), 4)

    packed = layout.joined(*map(tiled, (finish.bias[:, None], layout.to_steps(filters, kernel.lanes()), finish.scales)))
    for reading, tile, scratch in _readings(conv):
        yield kernel(**TiledConv.tiled_fields(conv, packed, scratch, tile), **finish.fields, reading=reading)


def _readings(conv: Conv) -> Iterator[tuple[Reading, int, int]]:
    """With each, the pixels in a tile and the bytes of scratch."""
    window = conv.window
    adjoining = window.width == 1 or window.dilation_x == 1
    if window.height == 1 and adjoining and not window.is_padded and 1 in (window.width, conv.groups):
        yield Reading.IN_PLACE, min(window.out_width, GROUPED_TILE_PIXELS if conv.groups > 1 else 0xFFFF), 0
        return
    reading = Reading.STRIP if adjoining and window.stride_x <= window.width else Reading.PATCHES
    column = window.height * conv.weights.shape[3] * conv.input_type.itemsize
    first, further = window.width * column, (window.stride_x if reading == Reading.STRIP else window.width) * column
    for tile in layout.tile_lengths(window.out_width, first, further, multiple=2):
        yield reading, tile, first + (tile - 1) * further
