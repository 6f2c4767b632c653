"""Plain-text tables, which read the same in a terminal, a pipe and a log."""

from collections.abc import Sequence

import click

from midge._base.text import printable, shortened


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str | int]], longest: int = 48) -> None:
    """Integers are aligned to the right, and long text keeps its end."""
    cells = [list(headings), *([_cell(value, longest) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[i], int) for row in rows) for i in range(len(headings))]
    for row in cells:
        padded = (
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(row, widths, numeric, strict=True)
        )
        click.echo("  ".join(padded).rstrip())


def _cell(value: str | int, longest: int) -> str:
    return f"{value:,}" if isinstance(value, int) else shortened(printable(value), longest)
