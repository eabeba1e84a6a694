"""Parses job ads from JSON or from `Name = value` lines. The text is read piece by piece, since it can be gigabytes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import TextIO

from .ads import Ad

PIECE_SIZE = 1 << 16
MAX_AD_SIZE = 4 << 20
MAX_BANNER_LINES = 200
CUT_SHORT = "the file is cut short"

_REMEDY = "give the whole output of condor_history -json or -long"
_TOO_LARGE = (
    f"an ad or a line is over the limit of {MAX_AD_SIZE >> 20} MiB; leave large attributes out with -attributes"
)
_JSON = re.compile(r'\s*(\[\s*(\]\s*)?$|(\[\s*)?\{\s*("|\}|$))')
_LONG_FORM = re.compile(r"\s*[A-Za-z_]\w* = ")
_SEVERAL_ON_A_LINE = re.compile(r'\s*\w+ = ("[^"]*"|[^"[]*?)[\s,]+\w+ = ')
_START_OF_HISTORY = re.compile(r'\s*(\[|\{\s*$|.*"(ClusterId|JobStatus|JobCurrentStartDate)"\s*:)', re.IGNORECASE)
_USUAL_NAMES = "ClusterId|GlobalJobId|Owner|JobStatus|RequestCpus|RemoteWallClockTime|RemoteUserCpu|CompletionDate"
# People also save these forms. They cannot be read, so the error message names them.
_OTHER_FORMS = {
    r"^\s*<(\?xml|classads|c>)": "XML, as from -xml",
    r"^\s*ID\s+OWNER\s|^OWNER\s+BATCH_NAME\s": "the usual table of condor_history or condor_q, which lacks the figures",
    r"^\d{3} \(\d+\.\d+\.\d+\) ": "a job's event log",
    rf'^[\w", ;\t]*\b(?i:{_USUAL_NAMES})\b[\w", ;\t]*$': "a table with a header, as from -af:h or a spreadsheet",
}
# Brackets are skipped too, so that the lists of several access points may follow each other.
_BETWEEN_ADS = re.compile(r"[][,\s\ufeff]*")
_SEPARATORS = ("***", "-- ")  # These begin lines in the schedd's history file, and above each schedd's jobs.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_WORDS = {"true": True, "false": False, "undefined": None, "error": None}
_DECODER = json.JSONDecoder(strict=False)


def head_of(stream: TextIO) -> list[str]:
    """Reads and returns the lines up to and including the first line of an ad or of a trace.

    A prompt or a banner may stand above that line. If there is no such line, a ValueError says what the input is.
    """
    lines: list[str] = []
    while len(lines) < MAX_BANNER_LINES and (line := stream.readline(MAX_AD_SIZE)):
        lines.append(line)
        if _JSON.match(line) or _LONG_FORM.match(line):
            return lines
        if len(line) == MAX_AD_SIZE:
            raise ValueError(f"line {len(lines)}: {_TOO_LARGE}")
    for pattern, form in _OTHER_FORMS.items():
        if re.search(pattern, "".join(lines), re.MULTILINE):
            raise ValueError(f"this is {form}; {_REMEDY}")
    for count, line in enumerate(lines, 1):
        if line.strip():
            raise ValueError(
                f"line {count}: these are values without their names, as from -af, or other text; {_REMEDY}"
            )
    raise ValueError("the input is empty; condor_history prints nothing where no job matches")


def begins_history(head: list[str]) -> bool:
    """Returns whether the last line of `head` begins a job history, as opposed to a trace for `corepin replay`."""
    return bool(_LONG_FORM.match(head[-1]) or _START_OF_HISTORY.match(head[-1]))


def read(head: list[str], stream: TextIO) -> Iterator[Ad]:
    """Yields all ads of a stream, including the first ad, which begins in the lines that `head_of` has read."""
    return (_read_long_form if _LONG_FORM.match(head[-1]) else read_json)(head, stream)


def _read_long_form(head: list[str], stream: TextIO) -> Iterator[Ad]:
    """Yields the ads of a text that consists of `Name = value` lines.

    An ad ends at an empty line or a separator, or else where one of its attribute names appears again.
    """
    if _SEVERAL_ON_A_LINE.match(head[-1]):
        raise ValueError(f"line {len(head)}: several attributes share a line, as from -af:l; use -af:lng or -long")
    ad: Ad = {}
    names: list[str] = []  # the ad's attribute names in their original case
    size = 0
    lines = chain(head[-1:], iter(partial(stream.readline, MAX_AD_SIZE), ""), [""])
    for count, line in enumerate(lines, len(head)):
        if (size := size + len(line)) >= MAX_AD_SIZE:
            raise ValueError(f"line {count}: {_TOO_LARGE}")
        spelled, equals, value = line.partition(" =")
        if equals and (name := _attribute_name(spelled)):
            if name in ad:
                names = _names_of_next_ad(names, spelled) if "mytype" in ad else []
                following = {each: ad.pop(each) for each in map(_attribute_name, names)}
                yield ad
                ad, size = following, 0
            ad[name] = _literal(value.strip())
            names.append(spelled)
        elif line.strip() and not line.startswith(_SEPARATORS):
            problem = "not an attribute of a job ad" if line.endswith("\n") else CUT_SHORT
            raise ValueError(f"line {count}: {problem}; {_REMEDY}")
        elif ad:
            yield ad
            ad, names, size = {}, [], 0


@lru_cache(maxsize=4096)
def _attribute_name(text: str) -> str:
    """Returns the text as an attribute name in lower case, or "" if it is not a valid name."""
    name = text.strip().removeprefix("\ufeff").lower()
    return name if name.isidentifier() else ""


def _names_of_next_ad(names: list[str], repeated: str) -> list[str]:
    """Returns the names at the end of `names` that already belong to the next ad, or [] if that is unclear.

    `repeated` is the name that has just appeared a second time, which shows that a new ad has begun without a
    separator. That ad may have begun earlier, with attributes that the current ad lacks. HTCondor sorts the attributes
    of an ad, so the next ad begins where the sorted order starts again.
    """
    for keys in ([*names, repeated], [name.lower() for name in (*names, repeated)]):
        restarts = [at for at in range(1, len(keys)) if keys[at] < keys[at - 1]]
        if len(restarts) == 1:
            return names[restarts[0] :]
    return []


def _literal(text: str) -> object:
    """Returns the Python value of a ClassAd literal. An expression is returned as text."""
    if text.isdecimal() and len(text) < 20:
        return int(text)
    if text.startswith('"') and text.endswith('"'):
        return text[1:-1].replace('\\"', '"')
    return json.loads(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)


def read_json(head: list[str], stream: TextIO) -> Iterator[Ad]:
    """Yields the ads of a text that consists of JSON objects, which may or may not be in lists.

    `head` holds the lines that `head_of` has already read, if any. Each piece of the stream is decoded with one call if
    possible, and then ad by ad. An incomplete ad at its end is kept until the next piece completes it.
    """
    text, line, in_list = "", max(len(head), 1), False
    for piece in chain(head[-1:], iter(partial(stream.read, PIECE_SIZE), "")):
        text, position = text + piece, 0
        for decode in chain([_decode_many], repeat(_decode_one)):
            gap = _BETWEEN_ADS.match(text, position)[0]  # type: ignore[index]
            in_list, position = _is_in_list(in_list, gap), position + len(gap)
            try:
                found, end = decode(text, position)
                found = list(_unwrapped(found)) if '"_source"' in text else found
                yield from [dict(zip(_lowered(tuple(ad)), ad.values())) for ad in found]
                position = end
            except (ValueError, TypeError, AttributeError, RecursionError):
                if decode is _decode_one:
                    break
        line, text = line + text.count("\n", 0, position), text[position:]
        if text and (problem := _decoding_error(text, line)):
            raise ValueError(problem)
    if text or in_list:
        line += text.count("\n")
        problem = f"{CUT_SHORT}, or its last ad is not JSON" if text else CUT_SHORT
        raise ValueError(f"line {line}: {problem}; {_REMEDY}")


def _decode_many(text: str, start: int) -> tuple[list[Ad], int]:
    """Decodes all complete ads from `start` on, and returns them with the position of their end.

    One call of the decoder for all ads is much faster than a call for each, so this guesses where the last complete ad
    ends. A wrong guess gives invalid JSON, and raises ValueError.
    """
    end = text.rfind("\n}") + 2 if "\n}" in text else text.rfind("}", 0, text.rfind("{")) + 1
    return _DECODER.decode("[" + text[start:end].replace("}\n{", "},{") + "]"), max(start, end)


def _decode_one(text: str, start: int) -> tuple[list[Ad], int]:
    """Decodes the ad at `start`, and returns it in a list, with the position of its end."""
    ad, end = _DECODER.raw_decode(text, start)
    return [ad], end


def _unwrapped(documents: list[Ad]) -> Iterator[Ad]:
    """Yields the ads in Elasticsearch documents, which hold an ad under `_source` and search results under `hits`."""
    for document in documents:
        hits = document["hits"].get("hits", []) if isinstance(document.get("hits"), dict) else [document]
        yield from (hit.get("_source", hit) for hit in hits)


@lru_cache(maxsize=256)
def _lowered(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(str.lower, names))


def _is_in_list(was_in_list: bool, gap: str) -> bool:
    """Returns whether a JSON list is open after `gap`, which is the text between two ads.

    Raises ValueError if a new list begins while the last one is still open.
    """
    if was_in_list and "[" in gap.partition("]")[0]:
        raise ValueError(f"one list of ads begins before another has ended, so {CUT_SHORT} there; {_REMEDY}")
    return gap.rfind("[") > gap.rfind("]") if "]" in gap else was_in_list or "[" in gap


def _decoding_error(text: str, line: int) -> str:
    """Returns the error message for a text that did not decode, or "" if the next piece may complete it."""
    if _LONG_FORM.match(text.lstrip("{[ \n")):
        return f"line {line}: this is not JSON, but ClassAds as from -long:new, or -long after JSON; {_REMEDY}"
    try:
        if text.startswith("{"):
            _DECODER.raw_decode(text)
        cause = "Expecting '{'"
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or len(text) - error.pos <= len(r"\ud83d\ude00"):
            return f"line {line}: {_TOO_LARGE}" if len(text) > MAX_AD_SIZE else ""
        line, cause = line + error.lineno - 1, error.msg
    except (ValueError, RecursionError):
        cause = "Too long a number, or nested too deeply"
    return f"line {line}: not a job ad in JSON ({cause}); {_REMEDY}"
