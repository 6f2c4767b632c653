"""Every variant for the DSP instructions gives the portable kernels' bytes, on the host and on a Cortex-M4."""

import pytest

from support import micro


@pytest.mark.parametrize("kind", micro.KINDS)
def test_layers_around_the_edges_of_tiles(kind):
    micro.check_kind("dsp", kind)


@pytest.mark.parametrize("seed", range(8))
def test_graphs_whose_buffers_overlap(seed):
    micro.check_graph("dsp", seed)


def test_every_kernel_is_exercised():
    assert micro.kernels_of("dsp")
    assert not micro.unexercised("dsp")
