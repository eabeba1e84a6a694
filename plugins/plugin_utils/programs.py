"""Assembles the node's two programs, each a single text file, from the sources in module_utils."""

from __future__ import annotations

from functools import cache
from pathlib import Path

SOURCES = Path(__file__).parent.parent / "module_utils"
NODE_SOURCES = ("*.py", "condor/*.py", "node/**/*.py", "placement/**/*.py", "replay/*.py", "topology/*.py")

_NOTICE = "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
_IMPORTER = '''
class Bundle:
    """Imports the package `corepin` from SOURCES."""

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] == "corepin":
            return ModuleSpec(name, self, is_package=name not in SOURCES)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(compile(self.get_source(module.__name__), module.__name__, "exec"), vars(module))

    def get_source(self, name):
        return SOURCES.get(name, "")


sys.meta_path.insert(0, Bundle())
from corepin.node.commands.cli import main

sys.exit(main())
'''


@cache
def command(python: str) -> str:
    files = sorted(file for pattern in NODE_SOURCES for file in SOURCES.glob(pattern))
    entries = "".join(
        f'"corepin.{".".join(file.relative_to(SOURCES).with_suffix("").parts)}":\n'
        + "".join(f"    {line!a}\n" for line in file.read_text(encoding="utf-8").splitlines(keepends=True))
        + '    "",\n'
        for file in files
    )
    imports = "import sys\nfrom importlib.machinery import ModuleSpec\n"
    return f"#!{python} -IS\n{_NOTICE}{imports}\nSOURCES = {{\n{entries}}}\n\n{_IMPORTER}"


def wrapper(python: str, socket: str, site_wrapper: str = "", refuse: bool = False) -> str:
    """Without a socket, the wrapper only passes the job on."""
    # A job's own libraries would kill Python before its first line, so `env` sets them aside.
    # The names are short because kernels before 5.1 read only 127 bytes of this line.
    set_aside = "_PIN_L=${LD_LIBRARY_PATH} _PIN_P=${LD_PRELOAD} LD_LIBRARY_PATH= LD_PRELOAD="
    first_line = f"#!/usr/bin/env -S {set_aside} {python} -IS"
    source = (SOURCES / "node" / "wrapper.py").read_text(encoding="utf-8")
    return f"{first_line}\n{_NOTICE}{source}\n\nmain({str(socket)!a}, {str(site_wrapper)!a}, {bool(refuse)})\n"
