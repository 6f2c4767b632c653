"""Finding a board's serial port by its USB id."""

from serial.tools import list_ports

from midge._base.errors import DeviceError, InputError
from midge._base.text import printable
from midge._boards.board import Board


def find_port(board: Board, serial_number: str | None = None) -> str:
    """Among several boards, `serial_number` picks the one with that debug probe."""
    present = sorted(list_ports.comports(), key=lambda port: port.device)
    fitting = [port for port in present if (port.vid, port.pid) in board.usb_ids]
    wanted = (serial_number or "").lstrip("0")
    fitting = [port for port in fitting if wanted and (port.serial_number or "").lstrip("0") == wanted] or fitting
    if len(fitting) == 1:
        return str(fitting[0].device)
    listing = "".join(f"\n  {port.device}: {printable(port.description)}" for port in fitting or present)
    if fitting:
        raise InputError(f"several ports could be a {board.name}:{listing}", "--port with one of them")
    raise DeviceError(
        f"no {board.name} is plugged in" + (f"; the serial ports are:{listing}" if listing else ""),
        "plug it in, or name its port with --port" + ("; --emulate runs it in QEMU" if board.qemu else ""),
    )
