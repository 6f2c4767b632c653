"""Random layers of the kinds that most networks are made of, at odd sizes and around tile edges."""

import numpy as np

from support.models import Net

CHANNELS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 32, 33)
ACTIVATIONS = ("NONE", "NONE", "RELU", "RELU", "RELU6", "RELU_N1_TO_1")
GAINS = (1, 1, 1, 1, 0.01, 8, 600)


def picture(net, dtype=np.int8, channels=None):
    height, width = net.rng.integers(1, 10, 2).tolist()
    return net.input((net.pick(1, 1, 1, 2), height, width, channels or net.pick(*CHANNELS)), dtype)


def _sliding(net, x):
    size = net.pick((1, 1), (3, 3), (3, 3), *(tuple(net.rng.integers(1, 6, 2).tolist()) for _ in range(2)))
    dilation = net.pick((1, 1), (1, 1), (1, 1), (2, 2), (1, 3))
    fits = all((taps - 1) * step < extent for taps, step, extent in zip(size, dilation, x.shape[1:3], strict=True))
    return {
        "size": size,
        "stride": net.pick((1, 1), (1, 1), (2, 2), (1, 2), (3, 1)),
        "dilation": dilation,
        "padding": net.pick("SAME", "VALID") if fits else "SAME",
    }


def _finishing(net, x):
    gains = GAINS if x.dtype == np.int8 else GAINS[:-1]
    return {"activation": net.pick(*ACTIVATIONS), "gain": net.pick(*gains)}


def _bias(net, x):
    return net.pick(True, True, False, np.int32)


def conv(net, x):
    groups = net.pick(1, 1, 1, *(g for g in (2, 3) if x.shape[3] % g == 0))
    channels = groups * net.pick(*CHANNELS)
    return net.conv(x, channels, groups=groups, bias=_bias(net, x), **_sliding(net, x), **_finishing(net, x))


def depthwise(net, x):
    multiplier = net.pick(1, 1, 1, 2, 3, 8) if x.shape[3] < 20 else 1
    return net.depthwise(x, multiplier=multiplier, **_sliding(net, x), **_finishing(net, x))


def dense(net, x):
    options = {"per_channel": net.pick(True, False), "keep_num_dims": True, "bias": _bias(net, x)}
    return net.dense(x, net.pick(*CHANNELS), **options, **_finishing(net, x))


def add(net, x):
    shape = net.pick(x.shape, x.shape, x.shape[-1:], (1,), tuple(net.pick(1, size) for size in x.shape))
    operands = [x, net.pick(x, *[net.input(shape, x.dtype)] * 4)][:: net.pick(1, -1)]
    gain = net.pick(1, 1, 0.05, 20)
    return net.add(*operands, op=net.pick("ADD", "ADD", "SUB"), activation=net.pick(*ACTIVATIONS), gain=gain)


def pool(net, x):
    sliding = _sliding(net, x)
    del sliding["dilation"]
    return net.pool(x, net.pick("AVERAGE_POOL_2D", "MAX_POOL_2D"), activation=net.pick(*ACTIVATIONS), **sliding)


LAYERS = (conv, depthwise, dense, add, pool)


def one_layer(layer, seed, dtype=np.int8):
    net = Net(seed)
    layer(net, picture(net, dtype))
    return net


def few_layers(seed, dtype=np.int8):
    """A chain with residual branches, of which some inner tensors are outputs too."""
    net = Net(seed)
    tensors = [picture(net, dtype)]
    for _ in range(net.rng.integers(2, 7)):
        x = tensors[-1]
        twins = [other for other in tensors[:-1] if other.shape == x.shape]
        tensors.append(net.add(x, net.pick(*twins)) if twins and net.pick(0, 1) else net.pick(*LAYERS)(net, x))
    net.graph.outputs = [tensor for tensor in tensors[1:-1] if net.rng.random() < 0.15] + tensors[-1:]
    return net


def classifier(seed=0):
    """A small network with one of each common layer."""
    net = Net(seed)
    x = net.conv(net.input((1, 8, 8, 3)), 8, activation="RELU6")
    x = net.pool(net.add(x, net.depthwise(x)))
    net.softmax(net.dense(net.reshape(x, [1, -1]), 5))
    return net
