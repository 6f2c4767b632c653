"""Built firmware, kept by the hash of all that went into it, and the folders that it is built in."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import platformdirs

from midge._base.files import write_file

CACHE_VARIABLE = "MIDGE_CACHE"
_KEEP_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("midge")).absolute()


def content_key(*parts: str) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode(errors="surrogateescape")).digest())
    return digest.hexdigest()[:24]


def build_id(key: str) -> int:
    """What a firmware says of itself, so that its ELF file can be found again."""
    return int(key[:8], 16)


def elf_path(key: str) -> Path:
    return cache_folder() / "firmware" / f"{key}.elf"


def has_elf(key: str) -> bool:
    """Whether it was built before. Marks it as in use, which keeps it in the cache."""
    try:
        os.utime(elf_path(key))
    except FileNotFoundError:
        return False
    return True


def find_elf(identifier: int) -> Path | None:
    return next((cache_folder() / "firmware").glob(f"{identifier:08x}*.elf"), None)


def store_elf(key: str, content: bytes) -> None:
    elf_path(key).parent.mkdir(exist_ok=True)
    write_file(elf_path(key), content)
    for old in elf_path(key).parent.glob("*.elf"):
        with suppress(OSError):  # another build may be tidying too
            if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
                old.unlink()


@contextmanager
def work_folder(key: str) -> Iterator[Path]:
    """A folder that is ours alone for now, and holds the objects of its last build."""
    folder = cache_folder() / "work" / key[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / "lock"):
        try:
            yield folder
        except KeyboardInterrupt:
            shutil.rmtree(folder / "out", ignore_errors=True)  # it may be half configured
            raise


def update_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write only what differs, so that Ninja rebuilds only that, and drop sources that are gone."""
    for stale in (folder / "src").rglob("*.*"):
        if stale.relative_to(folder).as_posix() not in files:
            stale.unlink()
    for name, text in files.items():
        path, content = folder / name, text.encode(errors="surrogateescape")
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
