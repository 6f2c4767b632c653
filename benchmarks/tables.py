"""The results as Markdown, padded so that they read well in a terminal too."""

from collections import Counter
from collections.abc import Sequence
from statistics import geometric_mean

from benchmarks.cycle_model import MODELLED_CPUS
from benchmarks.kernels import Build, Cost
from benchmarks.models import Subject
from benchmarks.simulator import Timing
from midge._base.text import printable

_SHOWN_FUNCTIONS = 10
Ratios = tuple[float | None, float | None, float | None]  # speed-up, RAM and flash


def kernel_table(build: Build, results: Sequence[tuple[Subject, Cost]]) -> str:
    header = ["Model", _unit(build), "Speed-up", "RAM", "Of peer", "Flash", "Of peer"]
    rows = []
    for suite in dict.fromkeys(subject.suite for subject, _ in results):
        members = [(subject, cost) for subject, cost in results if subject.suite == suite]
        ratios = [_ratios(cost, subject.peer.get(build.cpu)) for subject, cost in members]
        for (subject, cost), ratio in zip(members, ratios, strict=True):
            rows.append(_row(subject.name, [f"{cost.work:,}", f"{cost.ram:,}", f"{cost.flash:,}"], ratio))
        means = [None if None in column else geometric_mean(column) for column in zip(*ratios, strict=True)]
        if len(members) > 1 and any(means):
            rows.append(_row(f"**{suite}, mean of {len(members)}**", [""] * 3, means))
    return _section(f"{build.cpu}, {build.compiler} -O{build.level}", [header, *rows])


def function_table(build: Build, subject: Subject, work: Counter[str]) -> str:
    costliest = work.most_common(_SHOWN_FUNCTIONS)
    rows = [[name.removeprefix("net_"), f"{spent:,}", f"{spent / work.total():.1%}"] for name, spent in costliest]
    return _section(f"{subject.name} on {build.cpu}", [["Function", _unit(build), "Share"], *rows])


def simulator_table(samples: int, results: Sequence[tuple[Subject, Timing, Timing]]) -> str:
    rows = [["Model", "midge, s", "Wheel, s", "Speed-up", "midge, MiB", "Wheel, MiB"]]
    for subject, ours, theirs in results:
        times = [f"{ours.seconds:.2f}", f"{theirs.seconds:.2f}", f"{theirs.seconds / ours.seconds:.1f}"]
        rows.append([subject.name, *times, f"{ours.peak_bytes >> 20}", f"{theirs.peak_bytes >> 20}"])
    return _section(f"Simulator, {samples:,} samples", rows)


def _unit(build: Build) -> str:
    return "Modelled cycles" if build.cpu in MODELLED_CPUS else "Instructions"


def _ratios(ours: Cost, peer: Cost | None) -> Ratios:
    if peer is None:
        return None, None, None
    return peer.work / ours.work, ours.ram / peer.ram, ours.flash / peer.flash if ours.flash and peer.flash else None


def _row(name: str, figures: Sequence[str], ratios: Sequence[float | None]) -> list[str]:
    shown = ["" if ratio is None else f"{ratio:.2f}" for ratio in ratios]
    return [name, *(cell for pair in zip(figures, shown, strict=True) for cell in pair)]


def _section(title: str, rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. The first column is text, and the others are numbers."""
    cells = [[printable(cell).replace("|", r"\|") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [" | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells]
    return f"### {printable(title)}\n\n" + "".join(f"| {line} |\n" for line in lines)
