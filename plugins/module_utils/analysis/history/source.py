"""Reads job ads from files, which may be compressed, from standard input, or from HTCondor's own tools."""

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
UNSUPPORTED_FORMATS = {b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"PK\x03\x04": "zip"}
TAR, TAR_OFFSET = b"ustar", 257


@contextmanager
def opened(name: str) -> Iterator[TextIO]:
    """Opens a file as text, and unpacks it if it is gzipped. "-" means standard input. Errors name the file."""
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as stream:
        try:
            unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(GZIP) else stream
            if archive_format := _archive_format(unpacked.peek(TAR_OFFSET + len(TAR))):
                raise ValueError(f"this is packed with {archive_format}; unpack it first")
            yield _as_text(unpacked)
        except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            problem = f"{formats.CUT_SHORT}: {error}" if isinstance(error, EOFError) else error
            raise ValueError(problem if name == "-" else f"{name}: {problem}") from None


def in_files(names: Iterable[str]) -> Iterator[Ad]:
    """Yields the ads of all named files, and shows the progress on a terminal."""

    def read_all() -> Iterator[Ad]:
        for name in names:
            with opened(name) as stream:
                yield from formats.read(formats.head_of(stream), stream)

    return ticker.counting(read_all())


def from_tool(tool: str, arguments: Iterable[str], attributes: Iterable[str]) -> Iterator[Ad]:
    """Runs condor_q or condor_history, and yields the ads that it prints.

    The tool inherits the user's environment, which may choose the schedd and hold a token. It prints its own errors.
    """
    if not (program := tools.locate(tool)):
        raise ValueError(f"there is no {tool} here; run this on an access point, or name a file of its output")
    command = [program, *arguments, "-json", "-attributes", ",".join(attributes)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        yield from ticker.counting(formats.read_json([], _as_text(process.stdout)))
    if process.returncode:
        raise ValueError(f"{tool} failed with status {process.returncode}")


def _archive_format(start: bytes) -> str:
    """Returns the name of the unsupported archive format that begins with these bytes, or "" if there is none."""
    if start.startswith(TAR, TAR_OFFSET) and b"\0" in start:
        return "tar"
    return next((name for magic, name in UNSUPPORTED_FORMATS.items() if start.startswith(magic)), "")


def _as_text(stream: Any) -> TextIO:
    """Wraps a binary stream as text. Invalid bytes are replaced, since a job's arguments may hold any bytes."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")
