"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def counted(items: Iterable[_Item], total: int, description: str) -> Iterable[_Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)
