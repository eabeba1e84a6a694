"""A job's claim, and the files that carry claims over a restart of the service."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ... import cpulist, log

FORMAT = 1
_MOVES = "moves"


@dataclass
class Claim:
    """One for each job on the node. An unpinned job's holds no CPUs."""

    starter: int
    started: int  # the starter's start time, which tells it from a later process with its pid
    pid: int  # the job's first process
    slot: str = ""
    job: str = ""
    user: str = ""
    origin: str = "wrapper"  # or "found" running, or "adopted"
    method: str = "none"  # or "cpuset", or "mask"
    reason: str = ""  # why it has no cpuset
    count: int = 0
    count_source: str = ""
    shares: list[int] = field(default_factory=list)
    cpus: list[int] = field(default_factory=list)
    cgroups: list[str] = field(default_factory=list)
    memory_mb: int = 0
    memory_nodes: list[int] = field(default_factory=list)  # where it is bound, if it is
    max_sockets: int = 0
    movable: bool = False
    moves: int = 0
    memory_must_follow: bool = False

    def __str__(self) -> str:
        holding = f"CPUs {cpulist.render(self.cpus)} by {self.method}" if self.cpus else "unpinned"
        return f"job {self.job or '?'} of {self.user} in {self.slot}: {holding}{self.reason and f' ({self.reason})'}"


class ClaimFiles:
    """One file a claim, so that damage to one costs no other. They only save time: the kernel holds the truth."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def load(self) -> Iterator[Claim]:
        for path in sorted(Path(self._directory).glob("*.json")):
            yield from _read(path)

    def save(self, claim: Claim) -> None:
        if not self._write(f"{claim.starter}.json", [claim]):
            self.delete(claim)  # an outdated claim would be worse than none

    def delete(self, claim: Claim) -> None:
        self._remove(f"{claim.starter}.json")

    def begin_moves(self, moved: list[Claim]) -> bool:
        """Moves depend on each other, so they are saved together before any is made."""
        return self._write(_MOVES, moved)

    def unfinished_moves(self) -> list[Claim]:
        path = Path(self._directory, _MOVES)
        return _read(path) if path.exists() else []

    def end_moves(self) -> None:
        self._remove(_MOVES)

    def _write(self, name: str, claims: list[Claim]) -> bool:
        draft = f"{self._directory}/.draft"
        try:
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            with open(draft, "wb") as file:
                file.write("".join(json.dumps({"format": FORMAT, **vars(claim)}) + "\n" for claim in claims).encode())
            os.replace(draft, f"{self._directory}/{name}")
        except OSError as error:
            log.warning(f"cannot save {name}; claims stay in memory: {error}")
            self._remove(".draft")
            return False
        return True

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(f"{self._directory}/{name}")


def _read(path: Path) -> list[Claim]:
    try:
        return [_parse(line) for line in path.read_text().rstrip("\n").split("\n")]
    except (OSError, ValueError, TypeError, RecursionError) as error:
        log.warning(f"dropping the damaged claim {path}: {error}")
        with suppress(OSError):
            path.unlink()
        return []


def _parse(text: str) -> Claim:
    stored = json.loads(text)
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise ValueError(f"not of format {FORMAT}")
    claim = Claim(**stored)
    for name, blank in vars(Claim(0, 0, 0)).items():
        value, member = getattr(claim, name), str if name == "cgroups" else int
        if type(value) is not type(blank) or (
            isinstance(value, list) and any(type(each) is not member for each in value)
        ):
            raise ValueError(f"{name} is {value!r}")
    if not 0 < claim.starter < 1 << 31 or not 0 < claim.pid < 1 << 31:
        raise ValueError("it names no process")
    return claim
