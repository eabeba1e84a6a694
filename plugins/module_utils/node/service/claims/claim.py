"""A job's claim, and the files that carry claims over a restart of the service."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .... import cpulist, kernel, log
from ....condor import processes
from ...reasons import Reason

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
    placement: str = ""  # its CpuPlacement; unknown in a claim of 0.1
    inherited: list[int] = field(default_factory=list)  # the mask that HTCondor gave the job, if it gave one
    quota_us: int = 0  # its cpu.max, if it has one
    masks_outdated: bool = False  # its threads' masks have yet to be set anew
    reason_code: str = ""  # why it is unpinned
    in_docker: bool = False
    container: str = ""  # its id, once Docker has made it
    starter_mask: list[int] = field(default_factory=list)  # the starter's own, while a login has it narrowed
    slot_number: int = 0  # where its ad has it
    for_history: dict[str, str | int] = field(default_factory=dict)  # what its starter has yet to confirm

    @property
    def starter_runs(self) -> bool:
        starter = processes.read(self.starter)
        return starter is not None and starter.started == self.started

    @property
    def slot_id(self) -> str:
        """The number of its static or partitionable slot."""
        in_name = re.search(r"(\d+)(_\d+)?$", self.slot)
        return str(self.slot_number or (in_name[1] if in_name else ""))

    def leave_unpinned(self, why: Reason | None) -> None:
        if why:
            self.reason, self.reason_code = why.value, why.code

    def __str__(self) -> str:
        holding = f"CPUs {cpulist.render(self.cpus)} by {self.method}" if self.cpus else "unpinned"
        return f"job {self.job or '?'} of {self.user} in {self.slot}: {holding}{self.reason and f' ({self.reason})'}"


class ClaimFiles:
    """One file a claim, so that damage to one costs no other. They only save time: the kernel holds the truth."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def load(self) -> Iterator[Claim]:
        """A file that cannot be read just now raises an error, since its job would lose its CPUs."""
        for name in sorted(kernel.names(self._directory)):
            if name.endswith(".json"):
                yield from _read(Path(self._directory, name))

    def save(self, claim: Claim) -> bool:
        """Whether that worked, as for the other changes."""
        if not (is_saved := self._write(f"{claim.starter}.json", [claim])):
            self.delete(claim.starter)  # an outdated claim would be worse than none
        return is_saved

    def delete(self, starter: int) -> bool:
        return self._remove(f"{starter}.json")

    def begin_moves(self, moved: list[Claim]) -> bool:
        """Moves depend on each other, so they are saved together before any is made."""
        return self._write(_MOVES, moved)

    def unfinished_moves(self) -> list[Claim]:
        path = Path(self._directory, _MOVES)
        return _read(path) if kernel.exists(str(path)) else []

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

    def _remove(self, name: str) -> bool:
        try:
            os.unlink(f"{self._directory}/{name}")
        except OSError as error:
            return isinstance(error, (FileNotFoundError, NotADirectoryError))
        return True


def _read(path: Path) -> list[Claim]:
    try:
        return [_parse(line) for line in path.read_text().rstrip("\n").split("\n")]
    except (IsADirectoryError, FileNotFoundError, ValueError, TypeError, RecursionError) as error:
        log.warning(f"dropping the damaged claim {path}: {error}")
        with suppress(OSError):
            path.unlink()
        return []


def _parse(text: str) -> Claim:
    stored = json.loads(text)
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise ValueError(f"not of format {FORMAT}")
    blanks = vars(Claim(0, 0, 0))
    claim = Claim(**{name: value for name, value in stored.items() if name in blanks})  # a later release may add some
    for name, blank in blanks.items():
        value, member = getattr(claim, name), str if name == "cgroups" else int
        if type(value) is not type(blank) or (
            isinstance(value, list) and any(type(each) is not member for each in value)
        ):
            raise ValueError(f"{name} is {value!r}")
    if not 0 < claim.starter < 1 << 31 or not 0 < claim.pid < 1 << 31:
        raise ValueError("it names no process")
    return claim
