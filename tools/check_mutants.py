"""Show that the tests can fail: break the code on purpose, one way at a time, and require that a test notices.

Works in a temporary copy of the checkout. Name mutations from tools/mutations.toml to try only those.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_COPIED = ("hostpy", "runtime", "firmware", "boards", "tests")
_FAILURE = re.compile(r"^FAILED (.+?)(?: - .*)?$", re.MULTILINE)
_BUILD_FAILURE = re.compile(r"ninja: build stopped|DeviceError: building")


@dataclass(frozen=True)
class Mutation:
    name: str
    file: str
    old: str
    new: str
    tests: list[str]


def read_mutations() -> dict[str, Mutation]:
    tables = tomllib.loads((ROOT / "tools" / "mutations.toml").read_text(encoding="utf-8"))
    return {name: Mutation(name, **fields) for name, fields in tables.items()}


def run_tests(copy: Path, tests: Iterable[str]) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "pytest", "-q", "-x", "--tb=short", "--color=no", *tests]
    environment = os.environ | {"PYTHONPATH": str(copy / "hostpy")}
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, encoding="utf-8", errors="replace")


def rewrite(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
    for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*"):  # Python's own check sees only whole seconds
        bytecode.unlink()


def first_failure(copy: Path, mutation: Mutation) -> str | None:
    path = copy / mutation.file
    original = path.read_text(encoding="utf-8")
    if original.count(mutation.old) != 1:
        sys.exit(f"{mutation.name}: {mutation.file} must hold its old text exactly once")
    rewrite(path, original.replace(mutation.old, mutation.new))
    done = run_tests(copy, mutation.tests)
    rewrite(path, original)
    if done.returncode == 0:
        return None
    failure = _FAILURE.search(done.stdout)
    if failure is None or _BUILD_FAILURE.search(done.stdout):
        sys.exit(f"{mutation.name}: the tests did not get to run\n{done.stdout}{done.stderr}")
    return failure[1]


def main() -> int:
    mutations = read_mutations()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names or list(mutations)
    if unknown := set(names) - mutations.keys():
        parser.error(f"there is no mutation {min(unknown)!r}")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        for folder in _COPIED:
            shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        noticed = []
        for name in names:
            test = first_failure(copy, mutations[name])
            print(f"{name}: {test or 'SURVIVED'}", flush=True)
            noticed += [test] if test else []
        if noticed and (unbroken := run_tests(copy, set(noticed))).returncode != 0:
            sys.exit(f"a test fails without any mutation, so it shows nothing\n{unbroken.stdout}")
    print(f"the tests noticed {len(noticed)} of {len(names)} mutations")
    return int(len(noticed) < len(names))


if __name__ == "__main__":
    sys.exit(main())
