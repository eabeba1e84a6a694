"""Whatever policy a stock startd accepts, it accepts with our files, and gives ordinary jobs the same answers.

HTCondor reads the files and evaluates the expressions. Only the startd's choice among a knob's forms is modelled here.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import jinja2
import pytest
import yaml
from hypothesis import HealthCheck, Phase, assume, example, given, settings
from hypothesis import strategies as st

from plugins.module_utils.condor import tools, two_readings
from plugins.module_utils.condor.config import Config
from plugins.module_utils.plan.options import Options
from plugins.module_utils.rollout import site_config, validation
from tests.machines import Machine

DEFRAG = Path(__file__).parents[2] / "roles/defrag"
TOPOLOGY = Machine(sockets=2).topology
LAYOUT = "use feature : PartitionableSlot(1)\n"
PLACES = ["config.d/50-site", "config.d/zzz-later", "condor_config.local"]

# What the startd takes for a knob that is empty.
BY_UNIVERSE = {"WANT_SUSPEND": "false", "SUSPEND": "false", "CONTINUE": "true", "PREEMPT": "false"}
BOOLEANS = {"START": "true", "WANT_HOLD": "false", **BY_UNIVERSE}
KNOBS = {**BOOLEANS, "MAXJOBRETIREMENTTIME": "0", "WANT_HOLD_SUBCODE": "0", "WANT_HOLD_REASON": "undefined"}
NAMES = [*KNOBS, *(f"{knob}_VANILLA" for knob in BY_UNIVERSE)]

JOB = {"JobUniverse": 5, "Yes": "true", "No": "false", "Size": 7}
SLOT = {
    **{"SlotID": 1, "Memory": 2048, "MemoryUsage": 4096, "CpuPinningReady": "true", "CpuSharedSlot": 2},
    **{"WholeMachineSlot": 99, "WholeMachineClaimed": "false", "SmallSlotsClaimed": "true", "WholeMachineHold": 300},
}


class Setup(NamedTuple):
    """With the attributes `special` in its ad, a slot must give the answers `ours`, whatever the site's policy."""

    options: dict[str, object]
    special: dict[str, object]
    ours: dict[str, str]
    has_defrag: bool = False


SETUPS = {
    "default": Setup({}, {}, {}),
    "refuse": Setup({"on_pin_failure": "refuse"}, {"CpuPinningReady": "false"}, {"START": "false"}),
    "shared": Setup({"oversubscription": 2, "shared_cores": 1}, {"CpuSharedSlot": 1}, {"START": "false"}),
    "suspend": Setup(
        {"slots": "static", "whole_machine": "suspend", "affinity": "static"},
        {"WholeMachineClaimed": "true"},
        {"START": "false", "WANT_SUSPEND": "true", "SUSPEND": "true", "CONTINUE": "false"},
    ),
    "preempt": Setup(
        {"slots": "static", "whole_machine": "preempt", "on_pin_failure": "refuse"},
        {"WholeMachineClaimed": "true"},
        {"START": "false", "WANT_SUSPEND": "false", "PREEMPT": "true"},
    ),
    "defrag": Setup(
        {},
        {"DrainReason": '"Defrag"', "LastDrainStopTime": "time()"},
        {"START": "false", "MAXJOBRETIREMENTTIME": "31536000"},
        has_defrag=True,
    ),
}

TEMPLATES = [
    *("Desktop", "Always_Run_Jobs", "Hold_If_Memory_Exceeded", "Preempt_If_Memory_Exceeded", "Limit_Job_Runtimes(60)"),
    *("Preempt_If(DOOMED)", 'Want_Hold_If(DOOMED, 42, "doomed")'),
]
STYLES = [
    "{name} =",
    "{name} = $(UNSET)",
    "{name} = {value}",
    "{name}={value} // a comment, with ) and }}",
    "{name} = /* a comment */ {value}",
    "{name} = \\\n  {value}",
    "{name} @=end\n  // a comment\n  {value} // another\n@end",
    "{name} = $(LATER_{number})\nLATER_{number} = {value} // a comment",
    "if version >= 9.0\n  {name} = {value}\nendif",
]


def values(knob):
    if knob in BOOLEANS:
        return ["True", "false", "1", "TARGET.Yes || TARGET.No", "No ? Yes : No", "MY.Memory > Size", "TARGET.Missing"]
    if knob == "WANT_HOLD_REASON":
        return ['"see http://example.org/"', 'strcat("size ", TARGET.Size)', '"in C:\\jobs"', "undefined"]
    return ["3600", "-1", "2 * 60 + TARGET.Size", "Yes ? 5 : 6", "TARGET.Missing"]


@st.composite
def assignments(draw):
    name = draw(st.sampled_from(NAMES))
    knob = name.removesuffix("_VANILLA")
    prefix = draw(st.sampled_from(["", "", "STARTD.", "SLOT_TYPE_1_", "STARTD.SLOT_TYPE_1_", "SCHEDD."]))
    built_on = [f"$({name}:true) && TARGET.No"] * (knob in BOOLEANS and "SLOT" not in prefix)
    value = draw(st.sampled_from([*values(knob), *built_on]))
    styles = [style for style in STYLES if not (value in built_on and "LATER" in style)]
    spelled = draw(st.sampled_from([str.upper, str.lower]))(prefix + name)
    line = draw(st.sampled_from(styles)).format(name=spelled, value=value, number=draw(st.integers(0, 99)))
    # The startd finds a slot type's knob only if there is a line without the daemon's prefix.
    return f"SLOT_TYPE_1_{name} =\n" * (prefix == "STARTD.SLOT_TYPE_1_") + line


LINES = st.one_of(assignments(), assignments(), assignments(), st.sampled_from(TEMPLATES).map("use POLICY : {}".format))
POLICIES = st.lists(st.tuples(st.sampled_from(PLACES), LINES), min_size=6, max_size=24)
EMPTY = [(PLACES[0], f"{name} = $(UNSET)") for name in ("WANT_HOLD", "MAXJOBRETIREMENTTIME", "PREEMPT_VANILLA")]
IN_EVERY_SPELLING = [
    (PLACES[0], f"{prefix}{name} = 1")
    for name in NAMES
    for prefix in ("STARTD.", "SLOT_TYPE_1_", "STARTD.SLOT_TYPE_1_")
]
BUILT_ON = [(PLACES[0], "START = Yes || No"), (PLACES[2], "START = $(START) && No // all")]


def examples(count):
    seeded = {"derandomize": True, "database": None, "phases": [Phase.explicit, Phase.generate]}
    return settings(max_examples=count, deadline=None, suppress_health_check=list(HealthCheck), **seeded)


def write(directory, policy):
    for place in PLACES:
        lines = [line for where, line in policy if where == place]
        (directory.parent / place).write_text("\n".join([LAYOUT, "DOOMED = TARGET.Yes", *lines, ""]))


def install(directory, setup):
    """Returns our files' texts by their paths, and leaves the node stock."""
    files = {}
    if setup.has_defrag:
        environment = jinja2.Environment(trim_blocks=True)
        environment.filters["bool"] = bool
        variables = yaml.safe_load((DEFRAG / "defaults/main.yml").read_text()) | {"defrag_daemon": False}
        text = environment.from_string((DEFRAG / "templates/defrag.conf.j2").read_text()).render(variables)
        path, answer = directory / "zz-corepin-defrag.conf", tools.run("condor_config_val", *two_readings.QUERY)
        files[path] = two_readings.extending_again(text, str(path), answer)
    stock = Config()
    plan = site_config.plan(TOPOLOGY, Options.read(setup.options), stock, stock)
    files[Path(stock.own_file)], warnings = validation.checked_config(plan, stock, "/no/holdover")
    assert not warnings
    return files


def answers(directory, slot):
    """What a slot of type 1 with this ad decides for JOB, or None if the startd would die of a syntax error."""
    my, target = ("; ".join(f"{name} = {value}" for name, value in ad.items()) for ad in (slot, JOB))
    forms = [prefix + name for name in NAMES for prefix in ("", "SLOT_TYPE_1_")]
    probes = (
        f"ASK_{form} @=end\n[{my}; {target}; MY = [{my}]; TARGET = [{target}]; It = $({form})\n].It\n@end\n"
        for form in forms
    )
    (directory / "00-probes").write_text("".join(probes))
    question = "".join(f"$({form})~$EVAL(ASK_{form})^" for form in forms)
    replies = tools.run("condor_config_val", "-subsystem", "STARTD", "-macro", question)
    found = {}
    for form, reply in zip(forms, replies.split("^")):
        text, value = (part.strip() for part in reply.split("~"))
        if not value.startswith("["):  # $EVAL leaves alone what it cannot parse
            found[form] = value
        elif text and not form.startswith("SLOT_TYPE_"):
            return None

    def value_of(name):
        return found.get(f"SLOT_TYPE_1_{name}", found.get(name, KNOBS.get(name)))

    def truth(knob):
        meanings = {"true": "true", "1": "true", "false": "false"}
        return meanings.get(value_of(f"{knob}_VANILLA")) or meanings.get(value_of(knob), "false")

    decisions = {knob: truth(knob) if knob in BOOLEANS else value_of(knob) for knob in KNOBS}
    # A slot type whose own START is empty takes no jobs, where its other knobs fall back on the plain ones.
    return decisions | {"has a START of its own": "SLOT_TYPE_1_START" in found}


def compare(directory, setup, our_files):
    stock = answers(directory, SLOT)
    assume(stock)
    files = our_files()
    try:
        for path, text in files.items():
            path.write_text(text)
        assert answers(directory, SLOT) == stock
        assert setup.ours.items() <= answers(directory, SLOT | setup.special).items()
    finally:
        for path in files:
            path.unlink()


@pytest.mark.parametrize("programs", ["24.0"], indirect=True)
@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
@examples(8)
@given(policy=POLICIES)
@example(policy=EMPTY + BUILT_ON)
def test_a_policy_that_is_there_before_our_run(directory, setup, policy):
    write(directory, policy)
    compare(directory, setup, lambda: install(directory, setup))


@pytest.mark.parametrize("programs", ["23.0", "25.7"], indirect=True)
@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_a_policy_that_changes_after_our_run(directory, setup):
    write(directory, IN_EVERY_SPELLING)
    files = install(directory, setup)

    @examples(25)
    @given(policy=POLICIES)
    @example(policy=EMPTY + BUILT_ON)
    def check(policy):
        write(directory, policy)
        compare(directory, setup, lambda: files)

    check()
