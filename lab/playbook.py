"""Runs a playbook on the lab that lab/run has pointed Ansible at."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

RECAP = re.compile(r"^(\S+)\s+: ok=\d+\s+changed=(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Play:
    rc: int
    output: str = field(repr=False)
    changed: dict  # host name to the number of tasks that changed it


def play(playbook, variables, *, limit, check, diff, timeout, flags=()):
    """`playbook` is the short name of one in the collection, or a path."""
    playbook = str(playbook)
    command = ["ansible-playbook", playbook if "/" in playbook else f"corepin.htcondor.{playbook}"]
    command += [
        "--extra-vars",
        json.dumps(
            {name: value for name, value in {"corepin_batch": "100%", **variables}.items() if value is not None}
        ),
    ]
    command += ["--limit", str(limit)] if limit else []
    command += flags
    command += ["--check"] if check else []
    command += ["--diff"] if diff else []
    # Without Molecule's settings, the output is the same however the tests were started.
    environment = {**os.environ, "ANSIBLE_FORCE_COLOR": "false", "ANSIBLE_NOCOLOR": "true"}
    environment["ANSIBLE_CONFIG"] = str(Path(__file__).with_name("ansible.cfg"))
    done = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    return Play(done.returncode, done.stdout, {host: int(count) for host, count in RECAP.findall(done.stdout)})
