"""All that a run would do to one node, Linux or Windows. It travels through Ansible as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from .. import files, paths
from ..restart.record import Order
from ..restart.states import RestartStage
from .overuse import Overuse

STOCK = "stock"  # the mode of a node without the collection


@dataclass(frozen=True)
class Running:
    """The startd, by its own ad."""

    num_cpus: int
    mode: str
    digest: str
    jobs: int
    pid: int = 0


@dataclass(frozen=True)
class ServicePlan:
    """The wrapper and its service, where they are wanted or have left something behind."""

    wanted: bool = False
    ready: bool = False
    must_retire: bool = False  # the wrapper is installed, and no longer wanted
    is_retiring: bool = False  # the wrapper stays until the starters that may need it have ended
    python: str = ""
    stand_in: str = ""  # a script under Python's name, where the kernel lets the wrapper fall back on one
    refuse: bool = False
    docker: str = ""  # the site's
    condor_bin: str = ""
    metrics_dir: str = ""


@dataclass(frozen=True)
class RestartPlan:
    owed: list[str] = field(default_factory=list)  # what only a restart would change
    stage: RestartStage = RestartStage.NONE
    must_call_off: bool = False
    failure: str = ""  # of the last one
    held_back: str = ""  # why one that is owed and allowed has not begun
    wait: int = 0
    order: Order | None = None  # None on Windows, where the admin restarts it


@dataclass(frozen=True)
class NodePlan:
    hardware: str
    mode: str
    job_cpus: list[int]
    num_cpus: int
    config_file: str
    digest: str
    running: Running | None
    address_file: str = ""
    notes: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # of settings, since the last run
    installed_version: str = ""  # of the collection; empty where it is not installed
    confine: str = ""  # These two are empty unless the wrapper pins.
    lending: str = ""
    has_defrag: bool = False  # The role defrag has configured this node.
    overuse: list[Overuse] = field(default_factory=list)
    # Each of these is by path. Texts are in the order of writing: a holdover comes before what it holds back.
    texts: dict[str, str] = field(default_factory=dict)
    programs: dict[str, str] = field(default_factory=dict)  # fingerprints, which the controller adds
    installed: dict[str, str] = field(default_factory=dict)  # fingerprints
    surplus: list[str] = field(default_factory=list)  # files that must go
    lapsed: list[str] = field(default_factory=list)  # files that a past restart has left, and that have no effect
    is_switched_off: bool = False
    service: ServicePlan = ServicePlan()
    restart: RestartPlan = RestartPlan()

    @property
    def configs(self) -> tuple[str, ...]:
        """The paths that concern HTCondor, and not the service."""
        return paths.FALLBACK, paths.HOLDOVER_CONFIG, self.config_file

    @property
    def outdated(self) -> list[str]:
        wanted = {**{path: files.fingerprint(text.encode()) for path, text in self.texts.items()}, **self.programs}
        differing = (path for path, fingerprint in wanted.items() if self.installed.get(path) != fingerprint)
        return [path for path in differing if path not in self.lapsed]

    @property
    def owes_reconfig(self) -> bool:
        return bool(self.running and self.running.digest != self.digest)

    @property
    def changes_something(self) -> bool:
        service, restart = self.service, self.restart
        return any(
            [
                *(self.outdated, self.surplus, self.owes_reconfig),
                *(service.wanted and not service.ready, service.must_retire),
                *(restart.must_call_off, restart.stage is RestartStage.STRANDED, paths.PLACE in self.lapsed),
            ]
        )

    @property
    def is_pending(self) -> bool:
        """Lapsed files wait for the next change, unless they would outlast a removal or a reboot."""
        return self.changes_something or self.config_file in self.lapsed or bool(self.lapsed and self.mode == STOCK)

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> NodePlan:
        stored = json.loads(text)
        restart = stored["restart"]
        restart.update(stage=RestartStage(restart["stage"]), order=restart["order"] and Order(**restart["order"]))
        running = stored["running"] and Running(**stored["running"])
        return cls(
            **{
                **stored,
                "running": running,
                "service": ServicePlan(**stored["service"]),
                "restart": RestartPlan(**restart),
            }
        )
