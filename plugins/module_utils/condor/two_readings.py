"""Gives a file in the config directory the last word, although HTCondor reads condor_config.local after it."""

from __future__ import annotations

import os
import re

_EXTENSION = re.compile(r"^(\w+) = .*\$\(\1[:)].*\n?", re.MULTILINE)
_TEMPLATE = """\
# HTCondor reads this file twice: among the config directory, and again after the site's last file.
if ! defined {flag}

{first}
{flag} = true
# A LOCAL_CONFIG_FILE that ends in | is one command, and takes no further file.
COREPIN_LIST_OF_FILES = "$SUBSTR(LOCAL_CONFIG_FILE, -1)" != "|"
if $INT(COREPIN_LIST_OF_FILES)
  LOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE) {path}
endif

else

{second}
endif
"""


def text(first: str, second: str, path: str, flag: str) -> str:
    """For the file at `path`. `flag` is a knob of its own, which tells the readings apart."""
    return _TEMPLATE.format(first=first, second=second, path=path, flag=flag)


def extending_again(lines: str, path: str) -> str:
    """`lines`, of which those that add to a knob come again, in case a later file has replaced that knob."""
    title, _, rest = lines.partition("\n")
    again = "".join(match[0] for match in _EXTENSION.finditer(rest))
    flag = re.sub(r"\W", "_", f"read_once_{os.path.basename(path)}").upper()
    return f"{title}\n{text(rest.strip(), again.strip(), path, flag)}"
