"""midge.h keeps its promises, and external buffers leave the arena."""

import numpy as np
import pytest

import midge
from support import layers
from support.agreement import check
from support.host import call, host_programs
from support.models import Net


def test_loading_binding_and_invoking(tmp_path):
    path = layers.classifier().save(tmp_path / "model.tflite")
    kept = midge.compile(path, keep_inputs=True)
    (tmp_path / "kept").write_bytes(kept.image)
    (tmp_path / "external").write_bytes(midge.compile(path, external_inputs=[0], external_outputs=[0]).image)
    printed = call(host_programs() / "api", tmp_path / "kept", kept.arena_bytes, tmp_path / "external")
    assert printed == midge.run(path, np.arange(1, 193).astype(np.int8).reshape(1, 8, 8, 3))[0].tobytes()


def test_external_buffers_take_no_arena_and_no_copy():
    net = Net()
    net.dense(net.input((1, 400)), 300)
    compiled, _ = check(net, external_inputs=(0,), external_outputs=(0,), portable=True)
    assert (compiled.arena_bytes, len(compiled.layers)) == (0, 1)


@pytest.mark.parametrize("inputs", [(), (0,)])
@pytest.mark.parametrize("outputs", [(), (0,), (1,), (1, 2), (0, 1, 2)])
def test_outputs_that_alias_an_input_or_each_other_can_be_external(inputs, outputs):
    net = Net()
    x = net.input((1, 12))
    y = net.dense(x, 6)
    net.graph.outputs = [net.reshape(x, [3, 4]), y, net.reshape(y, [2, 3])]
    check(net, external_inputs=inputs, external_outputs=outputs)


def test_an_external_index_must_exist(tmp_path):
    with pytest.raises(midge.InputError, match="output 1 cannot be external"):
        midge.compile(layers.classifier().save(tmp_path / "model.tflite"), external_outputs=[1])
