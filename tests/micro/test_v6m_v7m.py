"""The variants for cores without SIMD give the bytes of the portable kernels: on the host, a Cortex-M0 and an M3."""

import pytest

from support import micro

each_set = pytest.mark.parametrize("isa", ["v6m", "v7m"])


@each_set
@pytest.mark.parametrize("kind", micro.KINDS)
def test_layers(isa, kind):
    micro.check_kind(isa, kind)


@each_set
@pytest.mark.parametrize("seed", range(8))
def test_graphs(isa, seed):
    micro.check_graph(isa, seed)
