"""The program in the wrapper's first line: a copy of `env` that a job's own libc.so.6 cannot break.

The loader searches a program's RPATH before LD_LIBRARY_PATH, so the copy gets the system's library directory as that.
"""

from __future__ import annotations

import os
import re
import struct
from pathlib import Path

from .. import kernel

_DT_RPATH, _DT_DEBUG = 15, 21  # only debuggers use the second, so the first can take its place
_UNUSED_NAME = b"_ITM_deregisterTMCloneTable"  # of a weak symbol that gcc gives every program


def program(system_env: str = "/usr/bin/env") -> bytes:
    content = Path(system_env).read_bytes()
    libc = re.search(r"(/\S*)/libc[.-][^/]*$", kernel.read("/proc/self/maps", 1 << 20), re.MULTILINE)
    directory = os.fsencode(libc[1].removeprefix("/usr") if libc else "")
    debug = struct.pack("=qQ", _DT_DEBUG, 0)
    sections = _sections(content)
    entry, name = content.find(debug, sections[b".dynamic"]), content.find(_UNUSED_NAME, sections[b".dynstr"])
    if min(entry, name) < 0 or not 0 < len(directory) <= len(_UNUSED_NAME):
        return content
    changed = bytearray(content)
    changed[entry : entry + len(debug)] = struct.pack("=qQ", _DT_RPATH, name - sections[b".dynstr"])
    changed[name : name + len(directory) + 1] = directory + b"\0"
    return bytes(changed)


def _sections(elf: bytes) -> dict[bytes, int]:
    """Where each section of a 64-bit program begins."""
    table, size, count, names = struct.unpack_from("=Q10x3H", elf, 0x28)
    headers = [struct.unpack_from("=I20xQ", elf, table + index * size) for index in range(count)]
    return {elf[headers[names][1] + name :].partition(b"\0")[0]: offset for name, offset in headers}
