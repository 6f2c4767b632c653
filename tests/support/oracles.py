"""Runtimes that share no code with midge. Both take a model's bytes, and arrays with a leading sample axis."""

import numpy as np
import pytest


def tflite_micro(content, inputs, outputs=1, stream=False):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime", reason="the wheel is for Linux only")
    interpreter = runtime.Interpreter.from_bytes(content, arena_size=8 << 20)
    results = []
    for sample in zip(*inputs, strict=True):
        if not stream:
            interpreter.reset()
        for index, values in enumerate(sample):
            interpreter.set_input(np.asarray(values), index)
        interpreter.invoke()
        results.append([interpreter.get_output(index).copy() for index in range(outputs)])
    return [np.stack(output) for output in zip(*results, strict=True)]


def litert_reference(content, inputs, outputs=1, stream=False):
    """For what TFLite Micro lacks or gets wrong. LiteRT's default kernels round differently, and are no oracle."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    results = []
    for sample in zip(*inputs, strict=True):
        if not stream:
            interpreter.reset_all_variables()
        for details, values in zip(interpreter.get_input_details(), sample, strict=True):
            interpreter.set_tensor(details["index"], np.asarray(values))
        interpreter.invoke()
        results.append([interpreter.get_tensor(x["index"]) for x in interpreter.get_output_details()[:outputs]])
    return [np.stack(output) for output in zip(*results, strict=True)]
