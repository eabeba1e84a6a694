"""Packs the report's data, style and script into one HTML file."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from .findings import KINDS


def render(head: Mapping[str, Any], nodes: Sequence[Mapping[str, Any]]) -> str:
    """Returns the HTML page. `head` holds the report's format, time and summary."""
    drawings: dict[str, int] = {}

    def packed(node: Mapping[str, Any]) -> Mapping[str, Any]:
        """Returns the node with its drawing replaced by an index, so that like machines share one drawing."""
        if not node["map"]:
            return node
        number = drawings.setdefault(json.dumps(node["map"]["drawing"]), len(drawings))
        return {**node, "map": {**node["map"], "drawing": number}}

    data = {**head, "kinds": {name: kind._asdict() for name, kind in KINDS.items()}, "nodes": list(map(packed, nodes))}
    data["drawings"] = list(map(json.loads, drawings))
    html, style, script = (Path(__file__).with_suffix(end).read_text("utf-8") for end in (".html", ".css", ".js"))
    return Template(html).substitute(
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
        # Without a "<", no text from a node can end the element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _digest(source: str) -> str:
    """Returns the hash by which the Content-Security-Policy allows an inline style or script."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
