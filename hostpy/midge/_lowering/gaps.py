"""Collecting all that is unsupported in a model, to report it at once."""

from collections import Counter

from midge._base.errors import UnsupportedError
from midge._graph import Node
from midge._operators.registry import signature


class Gaps:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self._counts)

    @property
    def total(self) -> int:
        return self._counts.total()

    def add(self, node: Node, error: UnsupportedError) -> None:
        self._counts[signature(node) + (f" with {error.cause}" if error.cause else "")] += 1

    def raise_any(self) -> None:
        if self._counts:
            lines = [f"\n  {gap}" + (f", {count} times" if count > 1 else "") for gap, count in self._counts.items()]
            raise UnsupportedError(
                "the model uses operators that midge does not support:" + "".join(lines),
                "express them with those in docs/operators.md, or supply a plug-in for a custom operator",
            )
