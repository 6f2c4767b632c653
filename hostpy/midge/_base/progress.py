"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")


def counted(items: Iterable[_Item], total: int, description: str) -> Iterable[_Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)


@contextmanager
def fraction_done(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with a number from 0 to 1."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task(description, total=1)
        yield lambda fraction: progress.update(task, completed=fraction)
