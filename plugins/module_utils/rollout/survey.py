"""Reads a Linux node: its configuration, its startd and our files. It judges nothing and changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .. import files, paths
from ..condor import processes
from ..condor.config import Config
from ..plan.options import Options
from ..plan.site import Gpus
from ..restart import record, unit
from ..restart.states import RestartStage
from ..topology.model import Topology
from . import cpusets, gpus, installation, live, machine, overuse, site_config


@dataclass(frozen=True)
class Survey:
    """What was found on a node. The methods answer questions that take time, and that only some plans ask."""

    topology: Topology  # as HTCondor has it
    theirs: Config  # the site's configuration, without our file
    fingerprints: dict[str, str]  # of our files, by path
    texts: dict[str, str | None]  # of our settings, by path; None for a file that does not exist
    version: str  # of the collection, where it is installed
    metrics_dir: str  # in the installed policy
    startd: live.Startd | None
    jobs: int
    why_no_cpusets: str
    gpus: Gpus
    runs_numad: bool
    python: str
    reads_long_first_lines: bool
    restart_stage: RestartStage  # of a restart that has begun and not ended
    last_restart: record.Record | None
    restart_can_be_called_off: bool
    is_switched_off: bool = False

    def service_is_ready(self) -> bool:
        return installation.service_is_ready()

    def overusing_jobs(self) -> list[overuse.Overuse]:
        if not self.startd:
            return []
        return list(overuse.of_running_jobs(self.startd.process, site_config.execute_dirs(self.theirs)))


@contextmanager
def survey(topology: Topology, options: Options, installed: Config) -> Iterator[Survey]:
    """Surveys this node. HTCondor can be asked about the site's configuration only until the context ends."""
    # These come first, so that whatever another run changes from now on shows as a difference.
    fingerprints = installation.fingerprints(installed.own_file)
    startd = live.read(installed.get("STARTD_ADDRESS_FILE"))
    process = startd.process if startd else None
    settings = (installed.own_file, paths.POLICY, paths.HOLDOVER_CONFIG, paths.FALLBACK)
    with installed.trial("") as theirs:
        outside_unit = cpusets.cpus_outside_unit(theirs, options, process)
        yield Survey(
            topology=machine.as_htcondor_has_it(topology, process, outside_unit),
            theirs=theirs,
            fingerprints=fingerprints,
            texts={path: files.text_of(path) for path in settings},
            version=installation.version(installed.own_file),
            metrics_dir=installation.metrics_dir(),
            startd=startd,
            jobs=len(processes.starters(process)) if process else 0,
            why_no_cpusets=cpusets.why_none(theirs, options, process),
            gpus=gpus.detect(theirs) if options.state == "present" else Gpus(),
            runs_numad=any(each.name == "numad" for each in processes.everything()),
            python=machine.system_python(),
            reads_long_first_lines=machine.reads_long_first_lines(),
            restart_stage=unit.stage(),
            last_restart=record.load(),
            restart_can_be_called_off=unit.can_be_called_off(),
            is_switched_off=bool(files.existing(paths.SWITCHED_OFF)),
        )
