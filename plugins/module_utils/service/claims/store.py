"""Reads and writes the files that carry claims over a restart of the service.

A claim is the service's record of one job and its CPUs, and a tally sums up its run. claim.py defines both.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from ... import files, kernel, log
from ...placement.preferences import Preferences
from .claim import Claim, Confinement, Figures, Identity, OwnCpus, Phase, SharedHome, Tally

FORMAT = 1
_MOVES = "moves"


class ClaimFiles:
    """The claims are stored in one directory. Each has a file of its own, so that damage to one costs no other.

    The files only save time, since the jobs' CPUs can also be read from the kernel.
    """

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def load(self) -> Iterator[Claim]:
        """Yields the stored claims, and deletes damaged files.

        A file that cannot be read just now raises an error, since skipping it would cost its job its CPUs.
        """
        for name in sorted(kernel.names(self._directory)):
            if name.endswith(".json"):
                yield from _read_claims(Path(self._directory, name))

    def save(self, claim: Claim) -> bool:
        """Writes the claim's file, and returns whether that worked. If it did not, the old file is deleted."""
        if not (is_saved := self._write(f"{claim.starter}.json", [claim])):
            self.delete(claim.starter)  # An outdated claim would be worse than none.
        return is_saved

    def delete(self, starter: int) -> bool:
        """Removes the file of this starter's claim, and returns whether it is gone."""
        return self._remove(f"{starter}.json")

    def begin_moves(self, moved: list[Claim]) -> bool:
        """Saves the claims of jobs that are about to move, and returns whether that worked.

        Moves depend on each other, so they are saved together in one file before any is made.
        """
        return self._write(_MOVES, moved)

    def unfinished_moves(self) -> list[Claim]:
        """Returns the claims that `begin_moves` has saved, if `end_moves` has not been called since."""
        path = Path(self._directory, _MOVES)
        return _read_claims(path) if kernel.exists(str(path)) else []

    def end_moves(self) -> None:
        """Removes the file that `begin_moves` wrote."""
        self._remove(_MOVES)

    def _write(self, name: str, claims: list[Claim]) -> bool:
        """Writes the claims to the file `name`, one on each line, and returns whether that worked."""
        content = "".join(f"{_as_json(claim)}\n" for claim in claims).encode()
        try:
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            files.write(f"{self._directory}/{name}", content, public=True)  # No job should wait for a disk.
        except OSError as error:
            log.warning(f"cannot save {name}; the jobs' CPUs are recorded only in memory: {error}")
            return False
        return True

    def _remove(self, name: str) -> bool:
        """Removes the file `name`, and returns whether it is gone."""
        try:
            os.unlink(f"{self._directory}/{name}")
        except OSError as error:
            return isinstance(error, (FileNotFoundError, NotADirectoryError))
        return True


def to_fields(claim: Claim) -> dict[str, Any]:
    """Returns the claim as it is stored: in one flat record, whose names are those of format 1."""
    return {
        **vars(claim.identity),
        **{"pid": claim.pid, "origin": claim.origin},
        **vars(claim.preferences),
        **{"cpus": claim.cpus, "shares": claim.shares, "has_home": claim.has_home, "confine": claim.confine},
        **vars(claim.confinement),
        **vars(claim.figures),
    }


def from_fields(stored: Mapping[str, Any]) -> Claim:
    """Returns the claim that a stored record describes.

    An earlier release stored fewer fields, which get their defaults. A later one may store more, which are ignored.
    """

    def fields_of(part: type) -> dict[str, Any]:
        return {each.name: stored[each.name] for each in fields(part) if each.name in stored}

    cpus = stored.get("cpus", [])
    home = SharedHome(cpus, stored.get("confine", "numa_node"))
    return Claim(
        Identity(**fields_of(Identity)),
        stored.get("pid", 0),
        stored.get("origin", "wrapper"),
        Preferences(**fields_of(Preferences)),
        home if stored.get("has_home") else OwnCpus(cpus, stored.get("shares", [])),
        Confinement(**fields_of(Confinement)),
        Figures(**fields_of(Figures)),
    )


def _as_json(claim: Claim) -> str:
    return json.dumps({"format": FORMAT, **to_fields(claim)}, default=vars)


def _read_claims(path: Path) -> list[Claim]:
    """Returns the claims in a file. A damaged file is deleted, and gives none."""
    try:
        return [_parse_claim(line) for line in path.read_text().rstrip("\n").split("\n")]
    except (IsADirectoryError, FileNotFoundError, ValueError, TypeError, RecursionError) as error:
        log.warning(f"dropping the damaged job record {path}: {error}")
        with suppress(OSError):
            path.unlink()
        return []


def _parse_claim(text: str) -> Claim:
    """Returns the claim in one line of JSON. Raises a ValueError or a TypeError if the line is damaged."""
    stored = json.loads(text)
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise ValueError(f"not of format {FORMAT}")
    tally = stored.pop("tally", None)
    for name, blank in to_fields(Claim(Identity(0), 0)).items():
        value = stored.get(name, blank)
        member_type = str if name in ("cgroups", "gpus", "gpu_addresses") else int
        has_odd_member = isinstance(value, list) and any(type(each) is not member_type for each in value)
        if type(value) is not type(blank) or has_odd_member:
            raise ValueError(f"{name} is {value!r}")
    if "started" not in stored:
        raise ValueError("it lacks its starter's start time")
    claim = from_fields(stored)
    if isinstance(tally, dict):
        claim.figures.tally = _parse_tally(tally)
    if not 0 < claim.starter < 1 << 31 or not 0 < claim.pid < 1 << 31:
        raise ValueError("it names no process")
    return claim


def _parse_tally(stored: dict[str, Any]) -> Tally:
    """Returns the tally that a stored record describes.

    Adding 0 raises a TypeError for a value that is not a number.
    """
    phases = dict(stored.pop("phases", {}))
    return Tally(
        **{each.name: stored[each.name] + 0 for each in fields(Tally) if each.name in stored},
        phases={int(level): Phase(*(number + 0 for number in phase)) for level, phase in phases.items()},
    )
