"""One ONNX node with its operands, and the table of functions that translate them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import onnx

from midge._base.arrays import Array
from midge._base.errors import require, supported
from midge._frontends.onnx.builder import Builder
from midge._frontends.onnx.files import to_array
from midge._frontends.onnx.value import Value

T = TypeVar("T", int, float, str)


@dataclass(frozen=True)
class Call:
    builder: Builder
    op: str
    opset: int
    inputs: Sequence[Value | None]
    attributes: dict[str, onnx.AttributeProto]
    output_count: int

    @property
    def x(self) -> Value:
        return self.input(0)

    @property
    def operands(self) -> list[Value]:
        return [value for value in self.inputs if value is not None]

    def optional(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def input(self, index: int) -> Value:
        value = self.optional(index)
        if value is None:
            raise ValueError(f"input {index} is missing")
        return value

    def constant(self, index: int, role: str) -> Array:
        data = self.input(index).data
        supported(data is not None, f"{role} computed from the model's inputs")
        assert data is not None
        return data

    def optional_constant(self, index: int, role: str) -> Array | None:
        """None also for an empty tensor, by which old opsets leave an input out."""
        value = self.optional(index)
        return self.constant(index, role) if value is not None and value.size else None

    def get(self, name: str, default: T) -> T:
        """An attribute of the type of `default`."""
        value = self.attribute(name, default)
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        require(isinstance(value, type(default)), f"its attribute {name} has the wrong type")
        return type(default)(value)

    def integers(self, name: str, index: int | None = None, default: Sequence[int] = ()) -> list[int]:
        """A list that is an attribute, or in later opsets the input `index`."""
        if index is not None and self.optional(index) is not None:
            values = self.constant(index, name).reshape(-1).tolist()
        else:
            values = list(self.attribute(name, default))
        require(all(isinstance(value, int) for value in values), f"its {name} are not integers")
        return list(values)

    def attribute(self, name: str, default: Any = None) -> Any:
        if name not in self.attributes:
            require(default is not None, f"its attribute {name} is missing")
            return default
        value = onnx.helper.get_attribute_value(self.attributes[name])
        return to_array(value) if isinstance(value, onnx.TensorProto) else value


Translator = Callable[[Call], Value | Sequence[Value]]
TRANSLATORS: dict[str, Translator] = {}
F = TypeVar("F", bound=Translator)


def translates(*ops: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        TRANSLATORS.update(dict.fromkeys(ops, function))
        return function

    return register
