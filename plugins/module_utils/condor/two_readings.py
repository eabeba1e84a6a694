"""Gives a file in the config directory the last word, although HTCondor reads condor_config.local after it.

The file adds itself to the end of LOCAL_CONFIG_FILE, so HTCondor reads it a second time, after the site's files.
"""

from __future__ import annotations

import os
import re

from . import extending, spellings

_EXTENSION = re.compile(r"^(\w+) = (.*\$\(\1[:)].*)\n?", re.MULTILINE)
# These arguments make condor_config_val show the startd's policy, and how often our files are read.
QUERY = ("-subsystem", "STARTD", "-dump", "|".join([*spellings.POLICY, "COREPIN_READINGS_"]))
_TEMPLATE = """\
# HTCondor reads this file twice: among the config directory, and again after the site's last file.
if ! defined {flag}
{first}

# This asks for the second reading. A LOCAL_CONFIG_FILE that ends in | is one command, and takes no further file.
{flag} = true
COREPIN_LIST_OF_FILES = "$SUBSTR(LOCAL_CONFIG_FILE, -1)" != "|"
if $INT(COREPIN_LIST_OF_FILES)
  LOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE) {path}
endif

else
{second}
endif
"""


def text(first: str, second: str, path: str, flag: str) -> str:
    """Returns a file for `path` that gives HTCondor `first` in its first reading, and `second` in its second.

    `flag` names a knob that only this file uses, to tell the two readings apart.
    """
    return _TEMPLATE.format(first=first.strip(), second=second.strip(), path=path, flag=flag)


def extending_again(lines: str, path: str, answer: str = "") -> str:
    """Returns a file of `lines` whose additions to knobs survive even if the site's later files replace the knobs.

    The first line is the file's title. A line of the form `KNOB = ... $(KNOB) ...` is an addition, and is repeated in
    the second reading.

    An addition to the startd's policy is made only in the second reading, so that the site's later lines build on the
    site's own values. It is written under each spelling (see spellings.py) in `answer`, which is the node's output for
    QUERY. If `answer` shows that the node reads the file only once, the addition is made in the first reading too.
    """
    name = re.sub(r"\W", "_", os.path.basename(path)).upper()
    readings = f"COREPIN_READINGS_{name}"
    spelled = list(filter(spellings.is_spelling, spellings.assigned_in(answer)))
    title, _, rest = lines.partition("\n")
    extensions = list(_EXTENSION.finditer(rest))
    again = "".join(line[0] for line in extensions if line[1] not in spellings.POLICY)
    if policy := {line[1]: line[2] for line in extensions if line[1] in spellings.POLICY}:
        written_out = extending.policy(policy, spelled)
        rest = _EXTENSION.sub(lambda line: f"# {line[0]}" if line[1] in policy else line[0], rest)
        rest = f"{rest.strip()}\n{readings} = 1\n{written_out if f'{readings} = 1' in answer else ''}"
        again = f"{again.strip()}\n{readings} = 2\n{written_out}"
    return f"{title}\n{text(rest, again, path, f'READ_ONCE_{name}')}"
