"""Where job ads come from: files as sites keep them, standard input, or HTCondor's own tools."""

from __future__ import annotations

import gzip
import io
import json
import subprocess
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from ...condor import tools
from . import formats, ticker
from .ads import Ad

GZIP = b"\x1f\x8b"
OTHER_PACKERS = {b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"PK\x03\x04": "zip"}
TAR, TAR_OFFSET = b"ustar", 257


@contextmanager
def opened(name: str) -> Iterator[TextIO]:
    """The name "-" is standard input. Errors name the file."""
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as stream:
        try:
            unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(GZIP) else stream
            if packer := _packer(unpacked.peek(TAR_OFFSET + len(TAR))):
                raise ValueError(f"this is packed with {packer}; unpack it first")
            yield _text(unpacked)
        except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            problem = f"{formats.CUT_SHORT}: {error}" if isinstance(error, EOFError) else error
            raise ValueError(problem if name == "-" else f"{name}: {problem}") from None


def in_files(names: Iterable[str]) -> Iterator[Ad]:
    def each() -> Iterator[Ad]:
        for name in names:
            with opened(name) as stream:
                yield from formats.read(formats.head_of(stream), stream)

    return ticker.counting(each())


def from_tool(tool: str, arguments: Iterable[str], attributes: Iterable[str]) -> Iterator[Ad]:
    """The tool has the user's environment, which may choose the schedd and hold a token. It prints its own errors."""
    if not (program := tools.locate(tool)):
        raise ValueError(f"there is no {tool} here; run this on an access point, or name a file of its output")
    command = [program, *arguments, "-json", "-attributes", ",".join(attributes)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        yield from ticker.counting(formats.read_json([], _text(process.stdout)))
    if process.returncode:
        raise ValueError(f"{tool} failed with status {process.returncode}")


def _packer(start: bytes) -> str:
    if start.startswith(TAR, TAR_OFFSET) and b"\0" in start:
        return "tar"
    return next((name for magic, name in OTHER_PACKERS.items() if start.startswith(magic)), "")


def _text(stream: Any) -> TextIO:
    """A job's arguments and environment may hold any bytes."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")
