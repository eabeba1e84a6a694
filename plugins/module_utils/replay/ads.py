"""The job ads in what `condor_history` prints with -json, -jsonl or -long, read piece by piece.

It can be gigabytes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

Ad = dict[str, object]
"""By attribute name in lower case."""

PIECE_BYTES = 1 << 20
MAX_AD_SIZE = 4 * PIECE_BYTES

_BETWEEN_ADS = re.compile(r"[][,\s\ufeff]*")  # so the lists of several access points may follow each other
_ATTRIBUTE = re.compile(r"\s*(\w+) = (.*)")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_DECODER = json.JSONDecoder(strict=False)
_MEND = "give the whole output of condor_history -json"


def begins_history(line: bytes) -> bool:
    return bool(re.match(rb'\s*(\[|.*"(ClusterId|JobStatus|JobCurrentStartDate)"\s*:)', line))


def begins_long_form(line: bytes) -> bool:
    return bool(_ATTRIBUTE.match(line.decode(errors="replace")))


def read_long_form(lines: Iterable[bytes]) -> Iterator[Ad]:
    """`Name = value` lines, and an empty one after each ad. An expression stays text."""
    ad: Ad = {}
    for number, line in enumerate(chain(lines, [b""]), 1):
        text = line.decode(errors="replace").removeprefix("\ufeff").strip()
        if attribute := _ATTRIBUTE.match(text):
            value = attribute[2]
            ad[attribute[1].lower()] = json.loads(value) if _NUMBER.fullmatch(value) else value.strip('"')
        elif text:
            raise ValueError(
                f"line {number}: not an attribute of a job ad; give the whole output of condor_history -long"
            )
        elif ad:
            yield ad
            ad = {}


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
