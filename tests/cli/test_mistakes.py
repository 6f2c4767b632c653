"""The slips that users make get a message with the cause, and cost them no file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import midge
from support.commands import midge_command
from support.models import Net

QUANTIZE = ["quantize", "m.tflite", "--calibration", "x.npy"]
RUN = ["run", "m.tflite", "--input", "x.npy"]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = Net()
    net.dense(net.input((1, 8), np.float32), 3)
    net.save(Path("m.tflite"))
    np.save("x.npy", net.samples(50)[0])
    for name in ("other.onnx", "other.tflite", "kernel.c"):
        Path(name).write_text("precious")
    Path("loop").symlink_to("loop")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([*QUANTIZE, "-o", "./m.tflite"], "would overwrite the input"),
        ([*QUANTIZE, "-o", "other.onnx"], "another kind of file"),
        ([*QUANTIZE, "-o", "new/"], "names a folder"),
        ([*QUANTIZE, "-o", "x.npy/q.tflite"], "in place of its folder"),
        ([*QUANTIZE, "-o", "x" * 300 + ".tflite"], "too long"),
        ([*RUN, "-o", "x.npy"], "would overwrite the input"),
        ([*RUN, "-o", "results.json"], "another kind of file"),
        ([*RUN, "--baud", "9600"], "needs a board"),
        (["compile", "m.tflite", "-o", "other.tflite"], "another kind of file"),
        (["report", "m.tflite", "-o", "kernel.c"], "another kind of file"),
        (["export", "m.tflite", "-o", ""], "is empty"),
        (["export", "m.tflite", "-o", "loop"], "not a folder"),
        (["export", "m.tflite", "-o", "m.tflite"], "not a folder"),
        (["verify", "m.tflite", "--port", ""], "is empty"),
        (["verify", "m.tflite", "--timeout", "nan"], "cannot be nan"),
        (["inspect", "m.tflite", "--plugin", "kernel.c"], "not a Python file"),
        (["inspect", "m.tflite", "--plugin", "missing.py"], "cannot read missing.py"),
        (["build", "--board", "virtual-m4", "--portable", "-o", "f.elf"], "without a model"),
    ],
)
def test_a_mistaken_command_is_exit_2_and_changes_no_file(words, cause):
    before = files()
    assert cause in midge_command(*words, status=2).stderr
    assert files() == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: midge.quantize("m.tflite", "x.npy", "m.tflite"), "would overwrite the input"),
        (lambda: midge.quantize("m.tflite", lambda: [], "q.tflite"), "of type function"),
        (lambda: midge.compile("m.tflite").save("m.tflite"), "another kind of file"),
        (lambda: midge.compile(Path("m.tflite").read_bytes()), "of type bytes"),
        (lambda: midge.compile("m.tflite", max_arena="32k"), "cannot be '32k'"),
        (lambda: midge.compile("m.tflite", external_inputs=0), "a list of indices"),
        (lambda: midge.compile("m.tflite", plugins="missing.py"), "cannot read missing.py"),
        (lambda: midge.run("m.tflite", "x.npy", pictures=(0, 1)), "not a normalisation"),
        (lambda: midge.verify("m.tflite", samples=2.5), "cannot be 2.5"),
        (lambda: midge.verify("m.tflite", seed=-1), "cannot be -1"),
    ],
)
def test_a_mistaken_call_is_an_input_error_and_changes_no_file(call, cause):
    before = files()
    with pytest.raises(midge.InputError, match=cause):
        call()
    assert files() == before


@pytest.mark.parametrize("cap", [32e3, np.int64(32000)])
def test_other_types_of_number_give_the_same_file_as_plain_ones(cap):
    midge.compile("m.tflite", max_arena=cap, external_inputs=np.array([0]), keep_inputs=1).save("a.midge")
    midge.compile("m.tflite", max_arena=32000, external_inputs=[0], keep_inputs=True).save("b.midge")
    assert Path("a.midge").read_bytes() == Path("b.midge").read_bytes()


def test_a_closed_pipe_is_quiet_and_no_failed_comparison():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "midge", *RUN], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_results_that_cannot_be_written_are_exit_2():
    with Path("kernel.c").open() as read_only:
        command = [sys.executable, "-m", "midge", *RUN]
        done = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.startswith("error: ")
    assert done.stderr.count("\n") == 1


def test_a_note_is_told_once():
    Path("x.csv").write_text("a,b,c,d,e,f,g,h,label\n" + "1,2,3,4,5,6,7,8,up\n8,7,6,5,4,3,2,1,down\n" * 20)
    done = midge_command("quantize", "m.tflite", "--calibration", "x.csv", "--test", "x.csv", "-o", "q.tflite")
    assert done.stderr.count("classes are numbered") == 1
