"""What a verification found."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from midge._base.text import printable

_EXPLANATIONS = {
    "device": ("the device differs from the host", "host", "device"),
    "compiler": (
        "the compiler differs: on the host, the optimised image disagrees with the unoptimised program",
        "unoptimised",
        "optimised",
    ),
}


@dataclass(frozen=True)
class Mismatch:
    """The first value that differed. `culprit` is "device" or "compiler"."""

    culprit: str
    sample: int
    layer: int | None  # None for an input or output that was right when its layer ended, and wrong at the end
    operator: str
    kernel: str
    tensor: str
    element: tuple[int, ...]
    expected: float
    actual: float
    differing: int
    elements: int

    def __str__(self) -> str:
        summary, trusted, suspect = _EXPLANATIONS[self.culprit]
        place = "after the last layer"
        if self.layer is not None:
            place = f"first at layer {self.layer} ({printable(self.operator)}, kernel {self.kernel})"
        return (
            f"{summary}\n  {place}, tensor '{printable(self.tensor)}', sample {self.sample}\n"
            f"  element {list(self.element)}: {trusted} {self.expected}, {suspect} {self.actual} "
            f"({self.differing:,} of {self.elements:,} elements differ)"
        )


@dataclass(frozen=True)
class Verification:
    """True if every layer of every sample agreed."""

    model: str
    board: str
    samples: int
    layers: int
    tensors: int  # comparisons with the device, over all samples
    retries: int  # requests that the link had to repeat
    mismatch: Mismatch | None

    @property
    def passed(self) -> bool:
        return self.mismatch is None

    def as_dict(self) -> dict[str, Any]:
        """What `midge verify --json` prints. JSON has no NaN or infinity, so those are strings."""
        fields = asdict(self)
        for side in ("expected", "actual") if self.mismatch else ():
            if not math.isfinite(value := fields["mismatch"][side]):
                fields["mismatch"][side] = str(value)
        return {"passed": self.passed, **fields}

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        subject = f"{printable(self.model)} on {self.board}"
        if self.mismatch is not None:
            return f"FAILED: {subject}: {self.mismatch}"
        return (
            f"ok: {subject} computes the same bytes as the host\n"
            f"  {self.layers:,} layers, {self.samples:,} samples, {self.tensors:,} tensors compared; "
            "the optimised image agrees with the unoptimised program"
        )
