"""LSTM and SVDF give TFLite Micro's bytes and keep their state; the GRU of .circle files is a GRU."""

import numpy as np
import pytest

from midge._base.cpus import CPUS
from midge._base.errors import UnsupportedError
from midge._compiler import compile_source
from midge._graph import Quant, Tensor
from midge._image.compiled import Options
from support.agreement import assert_runtimes_agree, assert_same_bytes, check
from support.models import Net
from support.recurrent import raw_node


def weights(net, shape, dtype, scale):
    if dtype == np.float32:
        return net.constant(net.rng.normal(0, 0.5, shape), dtype)
    reach = 128 if dtype == np.int8 else 3000
    return net.constant(net.rng.integers(1 - reach, reach, shape), dtype, Quant.of(scale))


def lstm(seed, dtype, steps, time_major=False, batches=1):
    net = Net(seed)
    units, depth, is_float = net.pick(1, 4, 7, 20), net.pick(1, 6, 16), dtype == np.float32
    x = net.input((steps, batches, depth) if time_major else (batches, steps, depth), dtype)
    hidden_quant = {np.int8: Quant.of(0.0078, net.pick(0, -3)), np.int16: Quant.of(3.1e-5)}.get(dtype)
    cell_quant = None if is_float else Quant.of(2.0 ** net.pick(-10, -11, -12, -13, -15))
    hidden = Tensor("hidden", x.dtype, (batches, units), hidden_quant, is_state=True)
    cell = Tensor("cell", np.dtype(dtype if is_float else np.int16), (batches, units), cell_quant, is_state=True)
    matrices = [
        weights(net, (units, width), dtype if is_float else np.int8, net.rng.uniform(0.002, 0.01))
        for width in [depth] * 4 + [units] * 4
    ]
    bias_type = {np.int8: np.int32, np.int16: np.int64}.get(dtype, dtype)
    biases = [weights(net, units, bias_type, x.scale * matrix.scale) for matrix in matrices[:4]]
    inputs = [x, *matrices, None, None, None, *biases, None, None, hidden, cell, *[None] * 4]
    options = {"fused_activation_function": "TANH", "cell_clip": net.pick(0.0, 10.0, 0.7), "time_major": time_major}
    net.node("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, quant=hidden_quant, **options)
    return net


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.float32])
def test_lstm(dtype, seed):
    net = lstm(seed, dtype, steps=[1, 4, 6, 9][seed % 4], time_major=seed % 3 == 0, batches=1 + seed // 5)
    check(net, stream=True, tolerance=1e-5, cpu=CPUS[seed % len(CPUS)])


def test_twice_five_steps_equal_ten_unless_state_is_reset():
    long, short = lstm(1, np.int8, 10), lstm(1, np.int8, 5)
    x = long.samples()[0][:1]
    _, (whole,) = check(long, [x])
    halves = [x.reshape(2, 1, 5, -1)]
    (_, (streamed,)), (_, (fresh,)) = (check(short, halves, oracle=None, stream=stream) for stream in (True, False))
    assert_same_bytes(streamed.reshape(whole.shape), whole)
    assert (fresh[1] != streamed[1]).any()


def test_lstm_with_peepholes_is_refused():
    net = lstm(0, np.float32, 2)
    net.graph.nodes[0].inputs[9:12] = net.graph.nodes[0].inputs[12:15]
    with pytest.raises(UnsupportedError, match="peepholes"):
        compile_source(net.source(), Options())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("history_type", [np.int8, np.int16, np.float32])
def test_svdf(history_type, seed):
    net = Net(seed)
    dtype = np.float32 if history_type == np.float32 else np.int8
    batches, units, rank, length, depth = net.pick(1, 2), net.pick(3, 8), net.pick(1, 2), net.pick(1, 5, 8), 11
    x = net.input((batches, depth), dtype)
    quant = {np.int8: Quant.of(0.1, net.pick(0, 5)), np.int16: Quant.of(0.002)}.get(history_type)
    history = Tensor("history", np.dtype(history_type), (batches, units * rank * length), quant, is_state=True)
    features = weights(net, (units * rank, depth), dtype, 0.005)
    times = weights(net, (units * rank, length), history_type, history.scale / 10)
    bias = weights(net, units, np.int32 if quant else dtype, history.scale * times.scale)
    options = {"rank": rank, "fused_activation_function": net.pick("NONE", "RELU")}
    net.node("SVDF", [x, features, times, bias, history], quant=net.quant(dtype, 0.15), **options)
    check(net, net.samples(12), stream=True, tolerance=1e-5)


def gru_in_float64(x, input_weights, input_bias, hidden_weights, hidden_bias, hidden):
    for row in x.astype(np.float64):
        a, b = (
            np.split(row @ input_weights.T + input_bias, 3, 1),
            np.split(hidden @ hidden_weights.T + hidden_bias, 3, 1),
        )
        update, reset = (1 / (1 + np.exp(-a[gate] - b[gate])) for gate in (0, 1))
        hidden = update * hidden + (1 - update) * np.tanh(a[2] + reset * b[2])
        yield hidden


@pytest.mark.parametrize("return_sequences", [False, True])
def test_circle_gru(return_sequences):
    net = Net()
    x = net.input((7, 1, 5), np.float32)
    constants = [weights(net, shape, np.float32, 0) for shape in ((12, 5), 12, (12, 4), 12, (1, 4))]
    raw_node(net, "GRU", [x, *constants], [x], return_sequences=return_sequences)
    (samples,) = net.samples()
    (y,) = assert_runtimes_agree(compile_source(net.source(format="circle"), Options()), [samples])
    expected = np.array(
        [list(gru_in_float64(sample, *(c.data.astype(float) for c in constants))) for sample in samples]
    )
    np.testing.assert_allclose(y, expected if return_sequences else expected[:, -1:], atol=1e-5)
