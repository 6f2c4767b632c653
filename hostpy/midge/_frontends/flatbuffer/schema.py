"""Names and types of the generated schema packages."""

import importlib
import re
from functools import cache
from typing import Any

import numpy as np

from midge._base.arrays import DType
from midge._graph import RESOURCE

_PACKAGES = {"tflite": "tflite", "circle": "circle_schema.v0_10.circle"}
_NUMPY_TYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool"

DTYPES: dict[str, DType] = {name.upper(): np.dtype(name) for name in _NUMPY_TYPES.split()}
DTYPES["RESOURCE"] = RESOURCE

LONG_OPCODE = 127  # from here on, only the newer of the two opcode fields has room

# Option fields that a Node holds by their enumerator's name.
ENUM_FIELDS = {
    "padding": "Padding",
    "fused_activation_function": "ActivationFunctionType",
    "quantized_bias_type": "TensorType",
}


def schema_module(format: str, name: str) -> Any:
    return importlib.import_module(f"{_PACKAGES[format]}.{name}")


def schema_class(format: str, name: str) -> Any:
    return getattr(schema_module(format, name), name)


@cache
def enumerators(format: str, enum: str) -> dict[int, str]:
    return {value: name for name, value in vars(schema_class(format, enum)).items() if isinstance(value, int)}


@cache
def table_fields(format: str, table: str) -> dict[str, str]:
    """The accessor of each field of a table, by the field's name: {"stride_w": "StrideW"}."""
    prefix = f"{table}Add"
    accessors = [name.removeprefix(prefix) for name in vars(schema_module(format, table)) if name.startswith(prefix)]
    return {re.sub(r"(?<!^)(?=[A-Z])", "_", accessor).lower(): accessor for accessor in accessors}
