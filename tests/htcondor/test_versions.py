"""What we render, read by the condor_config_val of other HTCondor releases. No daemon runs."""

import os
import re
from pathlib import Path

import pytest

from plugins.module_utils import cpulist, paths
from plugins.module_utils.condor import chirp, spellings, tools, two_readings
from plugins.module_utils.condor.config import Config
from plugins.module_utils.condor.tools import CondorError
from plugins.module_utils.plan import planner
from plugins.module_utils.plan.errors import PlanError
from plugins.module_utils.plan.options import Options
from plugins.module_utils.rollout import holdover, site_config, validation
from tests.machines import Machine

ROOT = Path(__file__).parents[2]
TOPOLOGY = Machine(sockets=2).topology
OWN_POLICY = "use feature : PartitionableSlot\nuse POLICY : Desktop\nSLOT_TYPE_1_START = True\nSTARTD.PREEMPT = Hot\n"
CASES = [
    {"affinity": "wrapper", "oversubscription": 4, "reserved_cores": 1, "on_pin_failure": "refuse"},
    {"affinity": "wrapper", "oversubscription": 2.5, "shared_cores": 2, "lend_cpus": "local"},
    {"affinity": "wrapper", "slots": "static", "whole_machine": "preempt"},
    {"affinity": "static", "slots": "per_numa", "cgroup_memory_hard_limit": "Memory * 1.25", "cgroup_swap": False},
    {"affinity": "native", "slots": "partitionable", "oversubscription": 1.5},
    {"affinity": "none", "slots": "per_socket", "count_hyperthreads": False, "cgroup_base": "none"},
]


def install(holdover_file="/no/holdover", **options):
    installed = Config()
    with installed.trial("") as theirs:
        plan = site_config.plan(TOPOLOGY, Options.read(options), theirs, installed)
    text, warnings = validation.checked_config(plan, installed, holdover_file)
    plan.warnings.extend(warnings)
    Path(installed.own_file).write_text(text)
    return plan


def install_templates(directory):
    file, text = directory / "zz-corepin-submit.conf", (ROOT / "roles/access_point/files/submit.conf").read_text()
    file.write_text(two_readings.extending_again(text, str(file)))


def test_our_templates_are_added_to_those_of_the_sites_last_file_and_its_changes_to_them_stand(directory):
    local = directory.parent / "condor_config.local"
    local.write_text("SUBMIT_TEMPLATE_NAMES = Theirs\nSUBMIT_TEMPLATE_Shared = request_cpus = 2\n")
    install_templates(directory)
    names, shared = tools.run("condor_config_val", "SUBMIT_TEMPLATE_NAMES", "SUBMIT_TEMPLATE_Shared").splitlines()

    assert (names, shared) == ("Theirs Sockets WholeMachine Shared", "request_cpus = 2")


@pytest.mark.parametrize("options", CASES, ids=lambda options: options["affinity"])
def test_every_mode_is_read_as_it_was_meant(directory, options):
    (directory / "50-site").write_text("STARTD_ATTRS = Rack\nuse feature : PartitionableSlot(3)\n")
    install_templates(directory)  # a node may be an access point too
    plan = install(**options)
    config = Config()

    assert config.integer("NUM_CPUS") == plan.capacity.num_cpus
    assert config.integer("ASSIGN_CPU_AFFINITY") == (options["affinity"] == "native")
    assert {"Rack", "CpuSockets"} <= set(config.words("STARTD_ATTRS"))
    assert sum(each.count for each in site_config.slot_types(config)) == len(plan.slots)
    assert install(**options) == plan, "our own file is not taken for the site's"


def test_a_later_line_that_we_overrule_is_named(directory):
    local = directory.parent / "condor_config.local"
    local.write_text("START = Awake\nASSIGN_CPU_AFFINITY = true\n")
    (warning,) = install().warnings

    assert warning.endswith(f": ASSIGN_CPU_AFFINITY is set to 'true' in {local}, line 2")


@pytest.mark.parametrize("affinity", ["wrapper", "none"])
@pytest.mark.parametrize("line", ["ASSIGN_CPU_AFFINITY = 3", "STARTD.NUM_CPUS = 3"])
def test_an_override_that_comes_even_after_our_second_reading_is_refused(directory, line, affinity):
    (directory.parent / "host").write_text(f"\n{line}\n")
    (directory.parent / "condor_config.local").write_text(
        f"LOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE) {directory.parent}/host\n"
    )

    with pytest.raises(CondorError, match=r"is set to '3' in .*/host, line 2"):
        install(oversubscription=2, affinity=affinity)


@pytest.mark.parametrize("affinity", ["wrapper", "native"])
def test_lists_and_policy_that_the_sites_last_file_replaces_are_extended_after_it(directory, affinity):
    (directory.parent / "condor_config.local").write_text("STARTD_ATTRS = Rack\nSTART = Awake\n")
    install(affinity=affinity, slots="static")
    config = Config()

    assert {"Rack", "CpuSockets", "CorepinConfig"} <= set(config.words("STARTD_ATTRS"))
    assert all(part in config.get("START") for part in ("Awake", "RequiresWholeMachine"))


def test_a_holdover_gives_other_readers_the_planned_values(directory):
    options = {"affinity": "static", "slots": "static", "oversubscription": 2}
    plan, old = install(**options), planner.plan(TOPOLOGY, Options())
    text = holdover.config(TOPOLOGY, Options.read(options), plan, (old.capacity, old.slots), pid=1)
    (directory / "zzz-holdover").write_text(text)
    config = Config()

    assert (config.get("CpuSlotsPerCore"), config.get("COREPIN_1_CpuSlotsPerCore")) == ("4", "2")
    assert config.get("SLOT1_CPU_AFFINITY") == plan.settings["SLOT1_CPU_AFFINITY"]


@pytest.mark.parametrize("knob", ["SLOT1_CPU_AFFINITY", "STARTER.SLOT1_CPU_AFFINITY"])
def test_a_holdover_holds_a_list_that_the_sites_last_file_sets_too(directory, knob):
    (directory.parent / "condor_config.local").write_text(f"{knob} = 5\n")
    options, held = {"affinity": "static", "slots": "static"}, directory.parent / "holdover"
    plan, old = install(str(held), **options), planner.plan(TOPOLOGY, Options())
    # This process is the parent of condor_config_val, as the startd is of a starter.
    held.write_text(holdover.config(TOPOLOGY, Options.read(options), plan, (old.capacity, old.slots), os.getpid()))

    assert cpulist.parse(Config().get("SLOT1_CPU_AFFINITY")) == TOPOLOGY.online


@pytest.mark.parametrize(
    "limit",
    [
        "8_000",
        "Memory - 4096",
        "1.5",
        "memory * 1.25",
        "MY.Memory + Spare",
        "ifThenElse(TARGET.RequestMemory > 9, CpuSockets, 1)",
    ],
)
def test_a_memory_limit_that_gives_a_number_is_accepted(directory, limit):
    (directory / "50-site").write_text("Spare = 512\nSTARTD_ATTRS = Spare\n")

    assert install(cgroup_memory_hard_limit=limit).settings["CGROUP_HARD_MEMORY_LIMIT_EXPR"] == limit.replace("_", "")


@pytest.mark.parametrize("option", ["cgroup_memory_hard_limit", "cgroup_memory_low_limit"])
@pytest.mark.parametrize("limit", ["none", "Memroy * 1.25", "max(Memory, 1)", "Memory / 0", "0x10 + 1j"])
def test_a_memory_limit_that_would_crash_the_starter_is_refused_by_name(directory, option, limit):
    with pytest.raises(PlanError, match=f"^{option} = "):
        install(**{option: limit})


@pytest.mark.parametrize(
    "main",
    ["LOCAL_CONFIG_FILE =", "LOCAL_CONFIG_FILE = /bin/echo Rack = 7 |", "LOCAL_CONFIG_FILE = {local}", "# the default"],
)
def test_the_sites_policy_is_extended_however_its_local_files_are_named(directory, main):
    local = directory.parent / "leads-on"
    local.write_text("LOCAL_CONFIG_FILE = /dev/null\n")
    site_lines = ["PREEMPT = Hot", "SLOT_TYPE_1_PREEMPT = Warm", "STARTD.SUSPEND = Cold", "WANT_SUSPEND =", main]
    (directory / "50-site").write_text("\n".join(site_lines).format(local=local) + "\n")
    install(slots="static", whole_machine="preempt")
    config = Config()

    assert config.get("USER_JOB_WRAPPER") == paths.WRAPPER
    for knob, theirs in {
        "PREEMPT": "Hot",
        "SLOT_TYPE_1_PREEMPT": "Warm",
        "SUSPEND": "Cold",
        "WANT_SUSPEND": "false",
    }.items():
        assert config.get(knob).count("SmallSlotsClaimed" if "SUSPEND" in knob else "WholeMachineClaimed") == 1
        assert theirs in config.get(knob)


def test_what_the_site_adds_to_its_last_file_after_a_run_is_extended_too(directory):
    install(on_pin_failure="refuse")
    (directory.parent / "condor_config.local").write_text(
        "USER_JOB_WRAPPER = /opt/site\nSTART = Awake\nPREEMPT = Hot\n"
    )
    config = Config()

    assert config.get("USER_JOB_WRAPPER") == paths.WRAPPER
    assert config.get("PREEMPT") == "Hot"
    assert all(part in config.get("START") for part in ("Awake", "CpuPinningReady"))


@pytest.mark.parametrize("site", ["", OWN_POLICY], ids=["stock", "own policy"])
def test_with_no_variable_our_file_is_short_and_leaves_the_policy_alone(directory, site):
    (directory / "50-site").write_text(site)
    stock = Config()
    install()
    policy = [knob for knob in Config().knobs if re.search("START$|PREEMPT|SUSPEND|WANT_HOLD|RETIREMENT", knob)]

    assert len((directory / paths.CONFIG_NAME).read_text().splitlines()) < 100  # A run adds a line of its variables.
    assert [Config().get(knob) for knob in policy] == [stock.get(knob) for knob in policy]


@pytest.mark.parametrize(
    ("line", "hides"),
    [
        ("STARTER.USER_JOB_WRAPPER = /bin/env", True),
        ("slot_type_1.user_job_wrapper = /bin/env", True),
        ("STARTD.STARTD_CRON_JOBLIST = Theirs", True),
        ("SLOT_TYPE_1_START = True", True),
        ("STARTD.ASSIGN_CPU_AFFINITY = True", True),
        ("SLOT_TYPE_1_START = $(START) && Awake", False),
        ("SLOT_TYPE_1_PREEMPT = Hot", False),
        ("SHADOW.CHIRP_DELAYED_UPDATE_PREFIX = Site*", False),
    ],
)
def test_a_spelling_that_arrives_after_a_run_and_hides_ours_is_found_until_the_next_run(directory, line, hides):
    def hiding():
        dump = tools.run("condor_config_val", "-subsystem", "STARTD", "-dump")
        return list(spellings.hiding((directory / paths.CONFIG_NAME).read_text(), dump))

    install(on_pin_failure="refuse")
    (directory / "50-site").write_text(f"{line}\n")
    assert hiding() == ([line.split()[0].upper()] if hides else [])

    install(on_pin_failure="refuse")
    assert hiding() == []


@pytest.mark.parametrize(("value", "limit"), [("", 100), ("3 // few", 3), ("2 * 100", 200)])
def test_a_starter_takes_our_chirp_attributes_on_top_of_the_sites_limit(directory, value, limit):
    (directory / "50-site").write_text(f"CHIRP_DELAYED_UPDATE_MAX_ATTRS = {value}\nCOREPIN_DOCKER = /ready\n")
    install()

    assert Config().integer("CHIRP_DELAYED_UPDATE_MAX_ATTRS") == limit + chirp.OUR_ATTRIBUTES


def test_a_plain_line_that_is_read_after_all_files_still_counts(directory):
    install(on_pin_failure="refuse")

    assert Config(variables={"_CONDOR_START": "False"}).get("START") == "False"


def test_a_local_command_that_the_site_adds_after_a_run_still_runs(directory):
    install()
    (directory / "50-site").write_text("LOCAL_CONFIG_FILE = /bin/echo Rack = 7 |\n")

    assert Config().get("Rack") == "7"
    assert "run corepin.htcondor.site again" in Config().get("CorepinFault")


def test_a_directory_that_only_a_local_file_names_gets_a_file_that_is_read_once(directory):
    (directory.parent / "more.d").mkdir()
    (directory.parent / "condor_config.local").write_text(
        f"LOCAL_CONFIG_DIR = {directory}, {directory.parent}/more.d\n"
    )
    install()

    assert Config().get("USER_JOB_WRAPPER") == paths.WRAPPER


def after_our_second_reading(directory, line):
    (directory.parent / "host").write_text(f"{line}\n")
    (directory.parent / "condor_config.local").write_text(
        f"LOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE) {directory.parent}/host\n"
    )


@pytest.mark.parametrize(("knob", "options"), [("STARTD_CRON_JOBLIST", {}), ("START", {"on_pin_failure": "refuse"})])
def test_a_policy_that_comes_even_after_our_second_reading_is_named(directory, knob, options):
    after_our_second_reading(directory, f"{knob} = Theirs")

    assert f"cannot be pinned: {knob} in {directory.parent}/host, line 1." in install(**options).warnings[0]


@pytest.mark.parametrize("knob", ["START", "SLOT_TYPE_2_START"])
def test_a_start_that_would_let_every_job_into_the_shared_slot_is_refused(directory, knob):
    after_our_second_reading(directory, f"{knob} = True")

    with pytest.raises(CondorError, match=f": {knob} is set to 'True' in .*/host, line 1"):
        install(oversubscription=2, shared_cores=1)


def test_a_shared_slot_that_is_on_its_way_out_keeps_its_policy(directory):
    (directory.parent / "condor_config.local").write_text("START = Awake // all day\nSLOT_TYPE_2_START = Dark\n")
    held = directory.parent / "holdover"
    plan, old = install(str(held)), planner.plan(TOPOLOGY, Options.read({"oversubscription": 2, "shared_cores": 1}))
    held.write_text(holdover.config(TOPOLOGY, Options(), plan, (old.capacity, old.slots), pid=1))

    assert all("CpuSharedSlot" in Config().get(knob) for knob in ("START", "SLOT_TYPE_2_START"))


def test_a_role_adds_its_policy_at_once_where_the_second_reading_is_lost(directory):
    (directory.parent / "condor_config.local").write_text("LOCAL_CONFIG_FILE = /dev/null\n")
    (directory / "zzz-later").write_text(f"LOCAL_CONFIG_FILE = {directory.parent}/condor_config.local\n")
    file, texts = directory / "zz-role.conf", []
    for _ in range(3):
        answer = tools.run("condor_config_val", *two_readings.QUERY)
        texts.append(two_readings.extending_again("# Title\nSTART = ($(START)) && Ours\n", str(file), answer))
        file.write_text(texts[-1])

    assert "Ours" in Config().get("START")
    assert texts[1] == texts[2]
