"""The job ads in what `condor_history` prints with -json, -jsonl or -long, read piece by piece.

It can be gigabytes.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil
from typing import BinaryIO

Ad = dict[str, object]
"""By attribute name in lower case."""

PIECE_BYTES = 1 << 20
MAX_AD_SIZE = 4 * PIECE_BYTES

_BETWEEN_ADS = re.compile(r"[][,\s\ufeff]*")  # so the lists of several access points may follow each other
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_DECODER = json.JSONDecoder(strict=False)
_MEND = "give the whole output of condor_history -json"


def head_of(stream: BinaryIO) -> list[bytes]:
    """The lines up to the first that is not blank."""
    lines = [stream.readline().removeprefix(codecs.BOM_UTF8)]
    while lines[-1].isspace():
        lines.append(stream.readline())
    if not lines[-1]:
        raise ValueError("the input is empty; condor_history prints nothing where no job matches")
    if lines[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("the input is UTF-16; save it as UTF-8")
    if not lines[-1].lstrip().startswith((b"{", b"[")) and not _is_long_form(lines):
        problem = "these are values without their names, as from -af, or other text"
        raise ValueError(f"line {len(lines)}: {problem}; give the output of condor_history -json or -long")
    return lines


def begins_history(head: list[bytes]) -> bool:
    return _is_long_form(head) or bool(
        re.match(rb'\s*(\[|.*"(ClusterId|JobStatus|JobCurrentStartDate)"\s*:)', head[-1])
    )


def following(head: list[bytes], stream: BinaryIO) -> Iterator[Ad]:
    """All the ads, those in `head` too."""
    if _is_long_form(head):
        return read_long_form(chain(head, stream))
    return read(chain(head, iter(lambda: stream.read(PIECE_BYTES) + stream.readline(), b"")))


def number(ad: Ad, attribute: str) -> float:
    """0 for what is missing or no positive number. An expression comes as a string, and cannot be evaluated here."""
    value = ad.get(attribute.lower())
    return value if isinstance(value, (int, float)) and 0 < value < 2**63 else 0


def host(ad: Ad) -> str:
    return str(ad.get("remotehost") or ad.get("lastremotehost") or "").rpartition("@")[2].lower()


def cpus(ad: Ad) -> int:
    """The slot's size, which may exceed the request."""
    return ceil(number(ad, "CpusProvisioned") or number(ad, "RequestCpus"))


def _is_long_form(head: list[bytes]) -> bool:
    return bool(re.match(rb"\s*\w+ = ", head[-1]))


def read_long_form(lines: Iterable[bytes]) -> Iterator[Ad]:
    """`Name = value` lines, and an empty one after each ad. An expression stays text."""
    ad: Ad = {}
    for count, line in enumerate(chain(lines, [b""]), 1):
        name, equals, value = line.decode(errors="replace").strip().removeprefix("\ufeff").partition(" = ")
        if equals and name.isidentifier():
            ad[name.lower()] = _literal(value)
        elif name:
            raise ValueError(
                f"line {count}: not an attribute of a job ad; give the whole output of condor_history -long"
            )
        elif ad:
            yield ad
            ad = {}


def _literal(text: str) -> object:
    if text.isdecimal() and len(text) < 20:
        return int(text)
    return json.loads(text) if _NUMBER.fullmatch(text) else text.strip('"')


def read(pieces: Iterable[bytes]) -> Iterator[Ad]:
    """Each piece must end with a line."""
    text, first_line, problem = "", 1, ""
    for piece in pieces:
        # A job's arguments and environment may be in any encoding.
        text, position, problem = text + piece.decode(errors="replace"), 0, ""
        while not problem and (position := _next_ad(text, position)) < len(text):
            try:
                ad, position = _ad_at(text, position)
            except json.JSONDecodeError as error:  # unless the next piece completes the ad
                problem = f"line {first_line + error.lineno - 1}: not a job ad in JSON ({error.msg}); {_MEND}"
            else:
                yield ad
        first_line, text = first_line + text.count("\n", 0, position), text[position:]
        if len(text) > MAX_AD_SIZE:
            break
    if problem:
        raise ValueError(problem)


def _next_ad(text: str, position: int) -> int:
    gap = _BETWEEN_ADS.match(text, position)
    return gap.end() if gap else position


def _ad_at(text: str, position: int) -> tuple[Ad, int]:
    if text[position] != "{":
        raise json.JSONDecodeError("Expecting '{'", text, position)
    try:
        ad, end = _DECODER.raw_decode(text, position)
    except RecursionError:
        raise json.JSONDecodeError("Nested too deeply", text, position) from None
    return {name.lower(): value for name, value in ad.items()}, end
