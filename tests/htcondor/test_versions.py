"""What we render, read by the condor_config_val of other HTCondor releases. No daemon runs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from plugins.module_utils.condor.config import Config
from plugins.module_utils.condor.tools import CondorError
from plugins.module_utils.plan import config_file, planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.rollout import holdover, site, validation
from tests.machines import Machine

ROOT = Path(__file__).parents[2]
TOPOLOGY = Machine(sockets=2).topology
CASES = [
    {"affinity": "wrapper", "oversubscription": 4, "reserved_cores": 1, "on_pin_failure": "refuse"},
    {"affinity": "wrapper", "slots": "static", "whole_machine": "preempt"},
    {"affinity": "static", "slots": "per_numa", "cgroup_memory_hard_limit": "Memory * 1.25", "cgroup_swap": False},
    {"affinity": "native", "slots": "partitionable", "oversubscription": 1.5},
    {"affinity": "none", "slots": "per_socket", "count_hyperthreads": False, "cgroup_base": "none"},
]


@pytest.fixture(scope="module", params=["23.0", "24.0", "25.7"])
def programs(request):
    prefix = subprocess.check_output([ROOT / "lab/conda.sh", f"htcondor-utils={request.param}"], text=True)
    return f"{prefix.strip()}/bin"


@pytest.fixture
def directory(programs, tmp_path, monkeypatch):
    """The config directory of a site whose last file is condor_config.local."""
    (tmp_path / "config.d").mkdir()
    (tmp_path / "condor_config.local").touch()
    main = tmp_path / "condor_config"
    main.write_text(f"LOCAL_CONFIG_DIR = {tmp_path}/config.d\nLOCAL_CONFIG_FILE = {tmp_path}/condor_config.local\n")
    monkeypatch.setenv("CONDOR_CONFIG", str(main))
    monkeypatch.setenv("PATH", programs, prepend=os.pathsep)
    return tmp_path / "config.d"


def install(**options):
    installed = Config()
    with installed.trial("") as theirs:
        plan = site.plan(TOPOLOGY, Options.read(options), theirs, installed)
    text = config_file.render(plan.settings, holdover.record(plan.capacity, plan.slots), "/no/holdover")
    validation.require_effect(plan, text, installed)
    Path(installed.own_file).write_text(text)
    return plan


@pytest.mark.parametrize("options", CASES, ids=lambda options: options["affinity"])
def test_every_mode_is_read_as_it_was_meant(directory, options):
    (directory / "50-site").write_text("STARTD_ATTRS = Rack\nuse feature : PartitionableSlot(3)\n")
    shutil.copy(ROOT / "roles/access_point/files/submit.conf", directory)  # a node may be an access point too
    plan = install(**options)
    config = Config()

    assert config.integer("NUM_CPUS") == plan.capacity.num_cpus
    assert config.integer("ASSIGN_CPU_AFFINITY") == (options["affinity"] == "native")
    assert {"Rack", "CpuSockets"} <= set(config.words("STARTD_ATTRS"))
    assert sum(each.count for each in site.slot_types(config)) == len(plan.slots)
    assert install(**options) == plan, "our own file is not taken for the site's"


@pytest.mark.parametrize("line", ["NUM_CPUS = 3", "STARTD.NUM_CPUS = 3", "STARTD_ATTRS = Rack"])
def test_an_override_is_named(directory, line):
    (directory.parent / "condor_config.local").write_text(f"\n{line}\n")

    with pytest.raises(CondorError, match=r"is set to '(3|Rack)' in .*/condor_config.local, line 2"):
        install(oversubscription=2)


def test_a_holdover_gives_other_readers_the_planned_values(directory):
    options = {"affinity": "static", "slots": "static", "oversubscription": 2}
    plan, old = install(**options), planner.plan(TOPOLOGY, Options())
    text = holdover.config(TOPOLOGY, Options.read(options), plan, (old.capacity, old.slots), pid=1)
    (directory / "zzz-holdover").write_text(text)
    config = Config()

    assert (config.get("CpuSlotsPerCore"), config.get("COREPIN_1_CpuSlotsPerCore")) == ("4", "2")
    assert config.get("SLOT1_CPU_AFFINITY") == plan.settings["SLOT1_CPU_AFFINITY"]
