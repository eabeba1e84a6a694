"""Reads and writes the literals in a ClassAd's `Name = value` lines. It evaluates no expression."""

from __future__ import annotations

import re
from collections.abc import Iterable


class Ad:
    """An Ad is a ClassAd in text form.

    It searches the text for each attribute on demand, which is faster than parsing hundreds that nobody needs.
    """

    def __init__(self, text: str = "") -> None:
        self._text = "\n" + text
        # This copy has the same length as the text, so a position in one is a position in the other.
        self._folded = self._text.encode("ascii", "replace").lower()

    def __bool__(self) -> bool:
        return bool(self._text.strip())

    @property
    def text(self) -> str:
        return self._text.strip()

    def raw(self, name: str) -> str:
        """Returns the attribute's value as it is written, or "" if the ad lacks the attribute."""
        key = f"\n{name.lower()} = ".encode()
        start = self._folded.find(key)
        if start < 0:
            return ""
        end = self._folded.find(b"\n", start + 1)
        return self._text[start + len(key) : end if end >= 0 else None].strip()

    def string(self, name: str) -> str:
        """Returns the attribute's value without its quotes, or "" if the value is not a string."""
        value = self.raw(name)
        return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else ""

    def integer(self, name: str) -> int | None:
        """Returns the whole part of the attribute's value, or None unless the value is an unsigned number."""
        match = re.fullmatch(r"([0-9]{1,12})(\.[0-9]*)?", self.raw(name))
        return int(match[1]) if match else None

    def is_true(self, name: str) -> bool:
        return self.raw(name).lower() == "true"


def split(text: str) -> Iterable[Ad]:
    """Returns the ads in the output of `condor_status -long`."""
    return filter(None, map(Ad, text.split("\n\n")))


def literal(value: str | float | None) -> str:
    """Returns the value as a ClassAd literal, which is `undefined` for None.

    Quotes, backslashes and unprintable characters become question marks, since they could end a string or a line.
    """
    if not isinstance(value, str):
        return "undefined" if value is None else str(value).lower()
    return '"' + "".join(char if char.isprintable() and char not in '"\\' else "?" for char in value) + '"'
