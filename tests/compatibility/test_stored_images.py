"""A .midge file of any release still opens, and gives the outputs that it gave then."""

import struct
import zlib

import pytest

import midge
from midge._api.compile import compiled_model
from midge._image import file
from midge._kernels import all_kernels
from midge._program.records import c_name
from support import layers
from support.agreement import assert_same_bytes
from support.commands import midge_command
from support.host import run_on_host
from support.stored_images import stored_images

STORED = stored_images()


def assert_stored_outputs(path, stored):
    for actual, expected in zip(midge.run(path, stored.inputs, stream=True), stored.outputs, strict=True):
        assert_same_bytes(actual, expected)


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored.name)
def test_it_runs_as_it_is_and_after_compiling_again(stored, tmp_path):
    path = tmp_path / "old.midge"
    path.write_bytes(stored.file)
    assert_stored_outputs(path, stored)
    for sample, arrays in enumerate(run_on_host(compiled_model(path), stored.inputs, stream=True)):
        for actual, expected in zip(arrays[-len(stored.outputs) :], stored.outputs, strict=True):
            assert_same_bytes(actual, expected[sample, ...])
    midge_command("compile", path, "--cpu", "cortex-m85", "-o", path)
    assert_stored_outputs(path, stored)


def test_every_kernel_has_a_stored_image():
    models = (file.decode_file(stored.file, stored.name).compiled for stored in STORED)
    covered = {layer.kernel for model in models if model for layer in model.layers}
    assert {c_name(kernel) for kernel in all_kernels().values()} == covered


def as_version(content, version):
    changed = content[:4] + struct.pack("<I", version) + content[8:-4]
    return changed + struct.pack("<I", zlib.crc32(changed))


def test_an_earlier_format_version_migrates_with_its_options(tmp_path):
    path = tmp_path / "model.midge"
    midge.compile(layers.classifier().save(tmp_path / "model.tflite"), cpu="cortex-m3", keep_inputs=True).save(path)
    current = path.read_bytes()
    path.write_bytes(as_version(current, 0))
    midge_command("compile", path, "-o", path)
    assert path.read_bytes() == current


def test_a_later_format_version_asks_for_an_upgrade(tmp_path):
    (tmp_path / "new.midge").write_bytes(as_version(STORED[0].file, file.FORMAT_VERSION + 1))
    assert "upgrade midge" in midge_command("inspect", tmp_path / "new.midge", status=2).stderr
