"""Each instruction set's firmware computes the simulator's bytes, and stays inside its arena."""

import numpy as np
import pytest

from midge._sim import Simulator
from support import layers
from support.agreement import assert_same_bytes
from support.models import Net


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layer", layers.LAYERS)
def test_one_layer(target, layer, seed):
    target.check(layers.one_layer(layer, seed, np.int16 if seed == 3 else np.int8))


@pytest.mark.parametrize("seed", range(6))
def test_few_layers(target, seed):
    target.check(layers.few_layers(seed, np.int16 if seed % 3 == 0 else np.int8))


@pytest.mark.parametrize(
    "options",
    [{"keep_inputs": True}, {"external_inputs": (1,)}, {"external_inputs": (0, 1), "external_outputs": (0,)}],
)
def test_kept_and_external_buffers(target, options):
    net = Net()
    net.softmax(net.dense(net.add(net.input((1, 37)), net.input((1, 37))), 5))
    inputs = net.samples()
    compiled = target.check(net, inputs, **options)
    assert_same_bytes(target.run(compiled, inputs)[0], Simulator(compiled).run(inputs)[0])
