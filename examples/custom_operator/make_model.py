"""Write a .tflite file whose one layer is AddBias, to try the plug-in on: python make_model.py OUTPUT"""

import struct
import sys
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import tflite

LENGTH, BIAS = 4, 0.5


def model_bytes() -> bytes:
    builder = flatbuffers.Builder()

    def table(kind: str, **fields: Any) -> Any:
        getattr(tflite, f"{kind}Start")(builder)
        for field, value in fields.items():
            getattr(tflite, f"{kind}Add{field}")(builder, value)
        return builder.EndObject()

    def tables(*offsets: int) -> Any:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def integers(*values: int) -> Any:
        return builder.CreateNumpyVector(np.array(values, np.int32))

    float32, custom = tflite.TensorType.FLOAT32, tflite.BuiltinOperator.CUSTOM
    tensors = [table("Tensor", Name=builder.CreateString(name), Shape=integers(LENGTH), Type=float32) for name in "xy"]
    options = builder.CreateByteVector(struct.pack("<fI", BIAS, float32))
    layer = table("Operator", Inputs=integers(0), Outputs=integers(1), CustomOptions=options)
    graph = table(
        "SubGraph", Tensors=tables(*tensors), Inputs=integers(0), Outputs=integers(1), Operators=tables(layer)
    )
    name = builder.CreateString("AddBias")
    code = table("OperatorCode", DeprecatedBuiltinCode=custom, BuiltinCode=custom, CustomCode=name)
    buffers = tables(table("Buffer"))
    model = table("Model", Version=3, OperatorCodes=tables(code), Subgraphs=tables(graph), Buffers=buffers)
    builder.Finish(model, b"TFL3")
    return bytes(builder.Output())


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(model_bytes())
