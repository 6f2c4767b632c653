"""The fixture `midge_verify`, for users' own tests. pytest finds this module through an entry point."""

from collections.abc import Callable
from typing import Any

import pytest

import midge


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("midge")
    group.addoption("--midge-board", help="the board for the fixture midge_verify; the default is virtual-m4")
    group.addoption("--midge-port", help="its serial port, or a pyserial URL")
    group.addoption("--midge-emulate", action="store_true", help="run a real board's firmware in QEMU")


@pytest.fixture
def midge_verify(pytestconfig: pytest.Config) -> Callable[..., "midge.Verification"]:
    """Like `midge.verify`, but a difference fails the test. A test that names no board uses the command line's."""
    chosen = {name: pytestconfig.getoption(f"midge_{name}") for name in ("board", "port", "emulate")}

    def verify(*arguments: Any, **options: Any) -> "midge.Verification":
        __tracebackhide__ = True
        place = {} if {"board", "port"} & options.keys() else chosen
        result = midge.verify(*arguments, **place | options)
        if not result:
            pytest.fail(str(result))
        return result

    return verify
