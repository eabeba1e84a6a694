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
    """A Survey holds what was found on a node.

    Its fields are read once. Its methods read the node when they are called, since they are slow and only some plans
    need them.
    """

    topology: Topology  # the machine, with the CPUs that HTCondor may use
    site_knobs: Config  # the site's configuration, without our file
    fingerprints: dict[str, str]  # the fingerprint of each of our files, by path
    texts: dict[str, str | None]  # the text of our settings files by path, or None for a missing file
    version: str  # the collection's version on the node, or ""
    metrics_dir: str  # the metrics directory that the installed policy names
    startd: live.Startd | None
    jobs: int
    why_no_cpusets: str
    gpus: Gpus
    runs_numad: bool
    python: str
    reads_long_first_lines: bool  # The kernel takes a script's `#!` line of over 127 bytes.
    restart_stage: RestartStage  # the stage of a restart that has begun and not ended
    last_restart: record.Record | None
    restart_can_be_called_off: bool
    is_switched_off: bool = False

    def service_is_ready(self) -> bool:
        return installation.service_is_ready()

    def overusing_jobs(self) -> list[overuse.Overuse]:
        """Returns an entry for each running job that uses more CPUs than it asked for."""
        if not self.startd:
            return []
        return list(overuse.of_running_jobs(self.startd.process, site_config.execute_dirs(self.site_knobs)))


@contextmanager
def survey(topology: Topology, options: Options, installed: Config) -> Iterator[Survey]:
    """Reads this node, whose present configuration is `installed`, and yields its Survey.

    The survey's `site_knobs` rests on temporary files, which go when the `with` block ends. Its `knobs` can still be
    read after that, but methods that run condor_config_val, such as `integer`, work only inside the block.
    """
    # The fingerprints come first, so that whatever another run changes from now on shows as a difference.
    fingerprints = installation.fingerprints(installed.own_file)
    startd = live.read(installed.get("STARTD_ADDRESS_FILE"))
    process = startd.process if startd else None
    settings = (installed.own_file, paths.POLICY, paths.HOLDOVER_CONFIG, paths.FALLBACK)
    with installed.trial("") as site_knobs:
        outside_unit = cpusets.cpus_outside_unit(site_knobs, options, process)
        yield Survey(
            topology=machine.as_htcondor_has_it(topology, process, outside_unit),
            site_knobs=site_knobs,
            fingerprints=fingerprints,
            texts={path: files.text_of(path) for path in settings},
            version=installation.version(installed.own_file),
            metrics_dir=installation.metrics_dir(),
            startd=startd,
            jobs=len(processes.starters(process)) if process else 0,
            why_no_cpusets=cpusets.why_none(site_knobs, options, process),
            gpus=gpus.detect(site_knobs) if options.state == "present" else Gpus(),
            runs_numad=any(each.name == "numad" for each in processes.everything()),
            python=machine.system_python(),
            reads_long_first_lines=machine.reads_long_first_lines(),
            restart_stage=unit.stage(),
            last_restart=record.load(),
            restart_can_be_called_off=unit.can_be_called_off(),
            is_switched_off=bool(files.existing(paths.SWITCHED_OFF)),
        )
