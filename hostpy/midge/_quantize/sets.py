"""Disjoint sets."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class Sets(Generic[_Item]):
    """Every item starts in a set of its own."""

    def __init__(self) -> None:
        self._parents: dict[_Item, _Item] = {}

    def find(self, item: _Item) -> _Item:
        """The item that stands for its set."""
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = self._parents[item]
        return item

    def merge(self, first: _Item, second: _Item) -> None:
        self._parents[self.find(second)] = self.find(first)
