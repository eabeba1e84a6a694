"""Assembles the node's programs, each a single file, from the sources in module_utils."""

from __future__ import annotations

import io
import zipapp
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

SOURCES = Path(__file__).parent.parent / "module_utils"
NODE_SOURCES = ("*.py", "condor/*.py", "node/**/*.py", "placement/**/*.py", "replay/*.py", "topology/*.py")

_NOTICE = "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
_MAIN = "import sys\n\nfrom corepin.node.commands.cli import main\n\nsys.exit(main())\n"


@cache
def command(python: str) -> bytes:
    """The `corepin` command."""
    return as_zipapp(command_sources(), python)


def command_sources() -> dict[str, str]:
    files = {
        Path("corepin", file.relative_to(SOURCES)): file.read_text(encoding="utf-8")
        for pattern in NODE_SOURCES
        for file in SOURCES.glob(pattern)
    }
    packages = {file.with_name("__init__.py"): "" for file in files}
    return {"__main__.py": _NOTICE + _MAIN, **{str(path): text for path, text in {**packages, **files}.items()}}


def as_zipapp(sources: Mapping[str, str], python: str) -> bytes:
    """The files carry no date, so every controller makes the same bytes, and a run can tell that a node has them."""
    archive, program = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name in sorted(sources):
            files.writestr(zipfile.ZipInfo(name), sources[name])
    archive.seek(0)
    zipapp.create_archive(archive, program, interpreter=f"{python} -IS")
    return program.getvalue()


def wrapper(python: str, socket: str, site_wrapper: str = "", refuse: bool = False, helpers: str | None = None) -> str:
    """Without a socket, the wrapper only passes the job on.

    Should its Python go, it runs the script of that name in `helpers`. That takes a first line of over 127 bytes.
    """
    # A job's own libraries would kill Python before its first line, so `env` sets them aside.
    start = "_PIN_L=${LD_LIBRARY_PATH} _PIN_P=${LD_PRELOAD} LD_LIBRARY_PATH= LD_PRELOAD="
    start += f" _PIN_S=${{PATH}} PATH={Path(python).parent}:{helpers} {Path(python).name}" if helpers else f" {python}"
    source = (SOURCES / "node" / "wrapper.py").read_text(encoding="utf-8")
    call = f"main({str(socket)!a}, {str(site_wrapper)!a}, {bool(refuse)})"
    return f"#!/usr/bin/env -S {start} -IS\n{_NOTICE}{source}\n\n{call}\n"
