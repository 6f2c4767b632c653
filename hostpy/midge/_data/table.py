"""Reading a CSV file with one sample in each row."""

import csv
import re
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from midge._base.arrays import INT64, Array
from midge._base.errors import InputError
from midge._base.text import printable
from midge._data.labels import LABEL_NAMES, labels_from_names
from midge._data.stored import MAX_SAMPLES, Stored, log

MAX_LINE_CHARACTERS = 64 << 20
_INDEX_NAMES = ("", "index", "id", "unnamed: 0", "time", "timestamp")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]  # line number and cells


def read_table(path: Path, width: int) -> tuple[Stored, Array | None]:
    """The samples, of `width` values each, and the labels if the header names a column for them."""
    name = printable(str(path))
    # The numbers are parsed once, into a file that lives as long as the result.
    spool = tempfile.TemporaryFile()  # noqa: SIM115

    def pieces(count: int) -> Iterator[Array]:
        for start in range(0, samples * width, count):
            spool.seek(start * 8)
            yield np.frombuffer(spool.read(count * 8), np.float64).astype(dtype)

    weakref.finalize(pieces, spool.close)
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        header, rows = _split_header(name, _rows(name, stream))
        parser = _Parser(name, header, width)
        samples = 0
        for samples, row in enumerate(rows, 1):
            if samples > MAX_SAMPLES:
                raise InputError(f"{name} has over {MAX_SAMPLES:,} rows, the limit", "fewer samples")
            spool.write(parser.values(row).tobytes())
    parser.check_decimal_mark()
    dtype = INT64 if parser.whole_numbers else np.dtype(np.float64)
    labels = labels_from_names(parser.labels) if parser.labels else None
    return Stored(name, dtype, (samples, width), pieces), labels


def _lines(name: str, stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if "\0" in line:
            raise InputError(f"{name} is not UTF-8 text", "save it as 'CSV UTF-8'")
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters, the limit")
        yield line.replace("\N{MINUS SIGN}", "-").strip(" \n") + "\n"


def _rows(name: str, stream: IO[str]) -> Iterator[Row]:
    """The rows that are not blank, without empty cells at their ends."""
    lines = _lines(name, stream)
    head = list(islice(lines, 50))
    marks = Counter(mark for line in head if (mark := next((m for m in ";\t|," if m in line), None)))
    delimiter = marks.most_common(1)[0][0] if marks else " "
    reader = csv.reader(chain(head, lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}", "check its quotation marks") from None


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _split_header(name: str, rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The column names, which are the longest row above the numbers: not a title, nor a row of units."""
    header: list[str] = []
    for first in rows:
        numbers = [cell for cell in first[1] if _is_number(cell)]
        if numbers and not first[1][0].startswith("# "):
            break
        titles = first[1][1:] if first[1][0] == "#" else first[1]  # as numpy.savetxt writes them
        header = max(header, titles, key=len)
    else:
        raise InputError(f"{name} is empty: it has no row of numbers", "one sample in each row")
    second = list(islice(rows, 1))
    # pandas names unnamed columns 0, 1, 2...
    if not header and second and numbers == [str(column) for column in range(len(numbers))]:
        named = any(cell.lower() in (*LABEL_NAMES, "") for cell in first[1])
        if named or not all(cell.lstrip("-").isdecimal() for cell in second[0][1]):
            log.warning(f"{name}, line {first[0]}: 0, 1, 2... is read as the header")
            return first[1], chain(second, rows)
        if len(numbers) > 2:
            log.warning(f"{name}, line {first[0]}: 0, 1, 2... is read as a sample; remove it if it is a header")
    return header, chain([first], second, rows)


class _Parser:
    """Turns rows into samples, and remembers how their numbers were written."""

    def __init__(self, name: str, header: list[str], width: int) -> None:
        self.name, self.width = name, width
        self.labels: list[str] = []
        self.whole_numbers = True
        self.comma: tuple[int, str] | None = None  # the first number with a comma, and its line
        self.comma_is_decimal = False
        self.has_point = False
        titles = [title.lstrip("# ").lower() for title in header]
        spare = len(titles) - width
        self.label_column = None
        if spare > 0:
            self.label_column = next((titles.index(n) for n in LABEL_NAMES if n in titles), None)
        self.skipped = set() if self.label_column is None else {self.label_column}
        if spare > len(self.skipped) and titles[0] in _INDEX_NAMES:
            self.skipped.add(0)

    def values(self, row: Row) -> Array:
        line, cells = row
        expected = self.width + len(self.skipped)
        if len(cells) != expected:
            advice = "one whole sample in each row"
            if len(cells) > expected:
                advice += ", and no other columns except those that a header calls 'id' (first) and 'label'"
            raise InputError(
                f"{self.name}, line {line}: {len(cells):,} columns, but {expected:,} are expected, "
                f"since the model's input has {self.width:,} values",
                advice,
            )
        if self.label_column is not None:
            self.labels.append(cells[self.label_column])
        numbers = [cell for column, cell in enumerate(cells) if column not in self.skipped]
        text = "".join(numbers)
        self.has_point |= "." in text
        if "," in text:
            with_comma = [cell for cell in numbers if "," in cell]
            self.comma = self.comma or (line, with_comma[0])
            self.comma_is_decimal |= not all(map(_THOUSANDS.fullmatch, with_comma))
            numbers = [cell.replace(",", ".") for cell in numbers]
        try:
            values = np.array(numbers, np.float64)
        except ValueError:
            column = next(i for i, cell in enumerate(cells) if i not in self.skipped and not _is_number(cell))
            problem = f"{cells[column][:40]!r} is not a number" if cells[column] else "the cell is empty"
            raise InputError(
                f"{self.name}, line {line}, column {column + 1}: {problem}", "plain numbers, such as -1234.5"
            ) from None
        self.whole_numbers &= not text.strip("+-0123456789") and bool(np.abs(values).max() < 2**53)
        return values

    def check_decimal_mark(self) -> None:
        if self.comma and (self.has_point or not self.comma_is_decimal):
            line, cell = self.comma
            raise InputError(
                f"{self.name}, line {line}: the comma in {cell!r} could mark decimals or thousands",
                "save the numbers with a decimal point and no thousands separator",
            )
