"""The text of our file in HTCondor's config directory."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

FORMAT = 1
DIGEST_ATTRIBUTE = "CorepinConfig"

_RECORD = "# corepin: "


def lines(settings: Mapping[str, object]) -> str:
    return "".join(f"{knob} = {value}".rstrip() + "\n" for knob, value in settings.items())


def digest(settings: Mapping[str, object]) -> str:
    """Advertised, so that the live ad tells whether the startd has read these settings."""
    return hashlib.sha256(lines(settings).encode()).hexdigest()[:12]


def header(record: Mapping[str, Any]) -> str:
    """`record` is what a later run must know of this one."""
    return (
        "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
        f"{_RECORD}{json.dumps({'format': FORMAT, **record})}\n\n"
    )


def render(settings: Mapping[str, object], record: Mapping[str, Any], holdover: str | None = None) -> str:
    text = header(record) + lines(settings)
    text += f'{DIGEST_ATTRIBUTE} = "{digest(settings)}"\nSTARTD_ATTRS = $(STARTD_ATTRS) {DIGEST_ATTRIBUTE}\n'
    if holdover:
        text += f"\n# Exists while the startd is owed a restart.\ninclude ifexist : {holdover}\n"
    return text


def record_in(text: str) -> dict[str, Any] | None:
    """None where the text has no record that can be read."""
    try:
        record = json.loads(text.partition(_RECORD)[2].partition("\n")[0])
    except ValueError:
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None
