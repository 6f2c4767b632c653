"""All the files of an export: the library, an example, and a manifest for each build system."""

import re
import unicodedata
from pathlib import PurePath

from midge._base.errors import InputError
from midge._export.agent import with_agent
from midge._export.render import render
from midge._export.sources import library_files
from midge._image.compiled import Compiled

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,47}")
# The library's header would hide one that the runtime or the example includes, or its symbols would be midge.h's.
_RESERVED = {
    "midge",
    "stdint",
    "stddef",
    "stdbool",
    "stdio",
    "stdlib",
    "string",
    "float",
    "math",
    "limits",
    "features",
}
_TEMPLATES = {
    "CMakeLists.txt": "CMakeLists.txt",
    "README.md": "README.md",
    "examples/main.c": "main.c",
    "library.json": "library.json",
    "library.properties": "library.properties",
    "zephyr/CMakeLists.txt": "zephyr.cmake",
    "zephyr/module.yml": "module.yml",
}


def _is_usable(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name.lower() not in _RESERVED


def default_name(file_name: str) -> str:
    letters = unicodedata.normalize("NFKD", PurePath(file_name).stem)
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    stem = re.sub(r"[^A-Za-z0-9]+", "_", unaccented).strip("_")[:40]
    return stem if _is_usable(stem) else f"model_{stem}".rstrip("_")


def export_tree(compiled: Compiled, name: str, agent: bool = False) -> dict[str, str]:
    if not _is_usable(name):
        raise InputError(
            f"{name!r} cannot name a C library",
            "up to 48 letters, digits and underscores, starting with a letter, and not a standard header's name",
        )
    library = library_files(compiled, name)
    library = with_agent(library, compiled, name) if agent else library
    files = {f"src/{path}": text for path, text in library.items()}
    context = {
        "name": name,
        "model": compiled,
        "sources": sorted(path for path in files if path.endswith((".c", ".S"))),
    }
    return files | {path: render(template, context) for path, template in _TEMPLATES.items()}
