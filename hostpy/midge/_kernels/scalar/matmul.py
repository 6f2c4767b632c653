"""int8 matrix products on the row microkernels."""

from collections.abc import Iterator

from midge._kernels.matmul import Matmul
from midge._kernels.matmul_panels import PanelMatmul
from midge._kernels.variants import variants
from midge._program.layer import Kernel


class ScalarMatmul(PanelMatmul, id=230, source="kernels/scalar/matmul.c"):
    tile = 8

    @classmethod
    def work_words(cls, depth: int, tiles: int) -> int:
        return 2 * depth

    def estimated_cycles(self) -> int:
        return self.cycles_with(packing=10, passing=180, mac=4, output=45)


@variants(Matmul, "v6m", "v7m")
def matrix_products(product: Matmul) -> Iterator[Kernel]:
    # With no right shift, a result could be so near the end of int32 that its zero point wraps it.
    if product.shift < 0:
        yield from ScalarMatmul.each_for(product, ScalarMatmul.tile)
