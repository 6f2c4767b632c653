"""Float32 layers give the same bits in NumPy and in C, and agree with TFLite Micro."""

import numpy as np
import pytest

from support import layers
from support.agreement import check


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("layer", [layers.conv, layers.depthwise, layers.dense, layers.add, layers.pool])
def test_one_layer(layer, seed):
    check(layers.one_layer(layer, seed, np.float32), tolerance=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_few_layers(seed):
    check(layers.few_layers(seed, np.float32), tolerance=1e-5)
