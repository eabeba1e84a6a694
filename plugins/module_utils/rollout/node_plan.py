"""Defines the plan of all that a run would do to one Linux or Windows node. It travels through Ansible as JSON.

A holdover is a file that keeps the old values until the startd restarts; see holdover.py.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from .. import files, paths
from ..restart.record import Order
from ..restart.states import RestartStage
from .overuse import Overuse

STOCK = "stock"  # the mode of a node without the collection


@dataclass(frozen=True)
class RunningStartd:
    """A RunningStartd describes the startd that runs now, as its own ad shows it."""

    num_cpus: int
    mode: str
    digest: str
    jobs: int
    pid: int = 0


@dataclass(frozen=True)
class ServicePlan:
    """A ServicePlan says whether the wrapper and its service are to be installed or removed, and how."""

    wanted: bool = False
    ready: bool = False  # The service answers, runs the installed program, and will start at boot.
    must_retire: bool = False  # The wrapper is installed, and no longer wanted.
    is_retiring: bool = False  # The wrapper stays until the starters that may need it have ended.
    python: str = ""
    # This is the path of a script with Python's name, on which the wrapper falls back. It is empty if the kernel
    # cannot read the long #! line that this needs.
    stand_in: str = ""
    refuse: bool = False  # A job that cannot be pinned must not run.
    docker: str = ""  # the site's value of DOCKER
    condor_bin: str = ""
    metrics_dir: str = ""


@dataclass(frozen=True)
class RestartPlan:
    """A RestartPlan says whether the startd needs a restart, and how far that restart has got."""

    # These are the changes that only a restart would bring about, such as "slot CPUs 16 -> 32".
    needed_for: list[str] = field(default_factory=list)
    stage: RestartStage = RestartStage.NONE
    must_call_off: bool = False
    failure: str = ""  # the message of the last restart, if that failed
    # This says why a restart that is needed and allowed has not begun, or that it keeps an earlier run's deadline.
    why_delayed: str = ""
    wait: int = 0  # seconds for which a run waits for the restart
    order: Order | None = None  # This is None on Windows, where the admin restarts the startd.


@dataclass(frozen=True)
class NodePlan:
    """A NodePlan holds what a node has now, what it is to have, and the files that make the difference.

    Outdated files must be written, and surplus files must be removed. Lapsed files are left from a past restart and
    have no effect, so they can wait to be removed.
    """

    hardware: str
    mode: str
    job_cpus: list[int]
    num_cpus: int
    config_file: str
    digest: str
    running: RunningStartd | None
    address_file: str = ""
    notes: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the settings that have changed since the last run
    installed_version: str = ""  # the collection's version on the node, or ""
    confine: str = ""  # These two are empty unless the wrapper pins.
    lending: str = ""
    has_defrag: bool = False  # The role defrag has configured this node.
    overuse: list[Overuse] = field(default_factory=list)
    # The next three are keyed by path. `texts` is in the order of writing, in which a holdover comes before the file
    # whose values it holds back.
    texts: dict[str, str] = field(default_factory=dict)
    programs: dict[str, str] = field(default_factory=dict)  # the programs' fingerprints, which the controller adds
    installed: dict[str, str] = field(default_factory=dict)  # the fingerprints of our files on the node
    surplus: list[str] = field(default_factory=list)  # files that must go
    lapsed: list[str] = field(default_factory=list)  # files that a past restart has left, and that have no effect
    is_switched_off: bool = False
    service: ServicePlan = ServicePlan()
    restart: RestartPlan = RestartPlan()

    @property
    def configs(self) -> tuple[str, ...]:
        """Returns the paths of the files that concern HTCondor, and not the service."""
        return paths.FALLBACK, paths.HOLDOVER_CONFIG, self.config_file

    @property
    def outdated(self) -> list[str]:
        """Returns the paths of the files to write, which are missing or differ from the plan, and are not lapsed."""
        wanted = {**{path: files.fingerprint(text.encode()) for path, text in self.texts.items()}, **self.programs}
        differing = (path for path, fingerprint in wanted.items() if self.installed.get(path) != fingerprint)
        return [path for path in differing if path not in self.lapsed]

    @property
    def needs_reconfig(self) -> bool:
        """Returns whether a startd runs that has not read the planned configuration."""
        return bool(self.running and self.running.digest != self.digest)

    @property
    def changes_something(self) -> bool:
        """Returns whether carrying out the plan would change a file that has an effect, the startd or the service.

        Calling off a restart, carrying on a stranded one and clearing a past one's mark in the pool count too. A
        restart that is merely needed does not count.
        """
        service, restart = self.service, self.restart
        return any(
            [
                *(self.outdated, self.surplus, self.needs_reconfig),
                *(service.wanted and not service.ready, service.must_retire),
                *(restart.must_call_off, restart.stage is RestartStage.STRANDED, paths.RESTART_MARK in self.lapsed),
            ]
        )

    @property
    def is_pending(self) -> bool:
        """Returns whether the plan must be carried out, because it changes something or lapsed files must go now.

        Lapsed files normally wait for the next change. They go now if the collection is being removed, or if our config
        file is among them, since that would outlast a reboot.
        """
        return self.changes_something or self.config_file in self.lapsed or bool(self.lapsed and self.mode == STOCK)

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> NodePlan:
        stored = json.loads(text)
        restart = stored["restart"]
        restart.update(stage=RestartStage(restart["stage"]), order=restart["order"] and Order(**restart["order"]))
        running = stored["running"] and RunningStartd(**stored["running"])
        return cls(
            **{
                **stored,
                "running": running,
                "service": ServicePlan(**stored["service"]),
                "restart": RestartPlan(**restart),
            }
        )
