"""Parses the option values that are common to the commands that read job histories."""

from __future__ import annotations

import argparse
import re
from datetime import datetime


def names(text: str) -> list[str]:
    """Returns the attribute names in a list that is separated by commas or spaces."""
    found = text.replace(",", " ").split()
    if not found or not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in found):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of attributes such as Owner,RequestCpus")
    return found


def date(text: str) -> float:
    """Returns an ISO date as seconds since 1970. A date without a time zone is in local time."""
    try:
        return datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-02 or 2026-03-02T14:00") from None
