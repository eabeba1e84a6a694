"""Holds and checks the settings of a measurement, which come from the command line or from the playbook."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

USUAL_CPUS = 8
DEFAULT_SECONDS = 120
MAX_SECONDS = 86400
# These are the fields of `Settings`, in the form of an Ansible module's argument spec.
ARGUMENTS: dict[str, Any] = {
    "command": {"type": "raw"},
    "cpus": {"type": "int"},
    "load": {"type": "str", "default": "100%"},
    "seconds": {"type": "float", "default": DEFAULT_SECONDS},
    "whole_cores": {"type": "bool", "default": False},
}


@dataclass(frozen=True)
class Settings:
    """Says what a measurement runs, how full the machine is meanwhile, and for how long."""

    command: Sequence[str] = ()  # If this is empty, the built-in workloads run.
    cpus: int | None = None  # CPUs for each copy
    load: float = 1  # fraction of the slot CPUs that the copies take
    seconds: float = DEFAULT_SECONDS
    whole_cores: bool = False

    def __post_init__(self) -> None:
        if self.cpus is not None and self.cpus < 1:
            raise ValueError(f"each copy needs at least 1 CPU, not {self.cpus}")
        if not 1 <= self.seconds <= MAX_SECONDS:
            raise ValueError(f"the seconds must be from 1 to {MAX_SECONDS}, not {self.seconds:g}")

    @classmethod
    def of_module(cls, given: Mapping[str, Any]) -> Settings:
        """Returns the settings in an Ansible module's arguments, where the command may be a list or a string."""
        command = given["command"] or []
        words = list(map(str, command)) if isinstance(command, list) else shlex.split(str(command))
        return cls(**{**given, "command": words, "load": parse_load(given["load"])})

    def size_and_copies(self, slot_cpus: int) -> tuple[int, int]:
        """Returns the number of CPUs for each copy, and the number of copies that run at a time.

        The default size is small enough for at least two copies to fit the machine.
        """
        size = self.cpus or max(min(USUAL_CPUS, slot_cpus // 2), 1)
        if size > slot_cpus:
            raise ValueError(f"a copy cannot have {size} CPUs, since there are only {slot_cpus} to run on")
        return size, max(round(self.load * slot_cpus) // size, 1)


def parse_load(text: str) -> float:
    """Returns the load as a fraction of the machine. A half may be written as 50%, 50 or 0.5.

    A bare number is a fraction up to 1, and a percentage from 5 to 100. Any other raises `ValueError`.
    """
    if match := re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*(%?)\s*", text):
        number = float(match[1])
        if (match[2] or number >= 5) and 0 < number <= 100:
            return number / 100
        if not match[2] and 0 < number <= 1:
            return number
    raise ValueError(f"the load must be a share of the machine up to 100%, such as 75% or 0.75, not {text!r}")
