"""The models to measure, and what peer.toml has recorded of those that are public."""

import hashlib
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import midge
from benchmarks.kernels import Cost
from midge._base.files import read_file
from midge._base.limits import MAX_MODEL_BYTES

_HERE = Path(__file__).parent
_DIGITS = _HERE.parent / "examples" / "digits"


@dataclass(frozen=True)
class Subject:
    path: Path
    name: str
    suite: str = ""  # models of one suite are averaged
    peer: dict[str, Cost] = field(default_factory=dict)  # by core


def identify(path: Path) -> Subject:
    records = tomllib.loads((_HERE / "peer.toml").read_text(encoding="utf-8"))["models"]
    record = records.get(hashlib.sha256(read_file(path, MAX_MODEL_BYTES)).hexdigest())
    if record is None:
        return Subject(path, path.stem)
    costs = {cpu: Cost(**cost) for cpu, cost in record["costs"].items()}
    return Subject(path, record["name"], record["suite"], costs)


def quantised_example(folder: Path) -> Path:
    path = folder / "digits.tflite"
    midge.quantize(_DIGITS / "digits.tflite", _DIGITS / "calibration.npz", path)
    return path
