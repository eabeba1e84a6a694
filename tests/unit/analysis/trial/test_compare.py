"""`corepin compare` on histories with a known answer. Most tests plant one kind of bias in a simulated pool."""

import argparse
import json
import re
from dataclasses import replace
from datetime import datetime
from math import pi, sin
from pathlib import Path
from statistics import fmean, median

import pytest

from benchmarks.compare import TRIALS, MadeUpSamples
from plugins.module_utils.analysis.history.samples import Samples
from plugins.module_utils.cli import compare
from tests import histories
from tests.histories import DAY, EPOCH, HOUR, Pool, Program, history, long_form, lowered

UNCLEAR, CANNOT_TELL = "no clear difference", "cannot tell"
# Its interval is about 2% either way, so that a small bias shows.
SHARP = Pool(machine_spread=0, spread=0.15)
ALL_WEEK = replace(SHARP, pins=lambda machine, day: machine < 6)


def arguments(*words):
    parser = argparse.ArgumentParser(exit_on_error=False)
    compare.add_arguments(parser)
    return parser.parse_args(words)


def data(ads, *words):
    return compare.as_data(compare.judge(lowered(ads), arguments(*words)))


def text(ads, *words):
    return "\n".join(compare.describe(compare.judge(lowered(ads), arguments(*words))))


def without(ads, *names):
    return [{name: value for name, value in ad.items() if name not in names} for ad in ads]


def assert_finds(found, change, within=0.025):
    assert found["verdict"] == ("faster" if change < 0 else "slower" if change else UNCLEAR)
    assert found["change"] == pytest.approx(change, abs=within)


def length(ad):
    return ad["CompletionDate"] - ad["JobCurrentStartDate"]


def drift(machine, day):
    return 1 - 0.4 * day / 7


def faster_rack(machine, day):
    return 0.7 if machine < 6 else 1


def losing(attributes, on=range(6), share=0.1):
    return lambda ad, machine, chance: attributes if machine in on and chance.random() < share else {}


TIMES = {
    "drift": {"slowness": drift},
    "drift, and no hardware named": {"slowness": drift, "hardware": False},
    "a step at the roll-out": {"slowness": lambda machine, day: 0.7 if day >= 4 else 1},
    "stages": {"slowness": drift, "pins": lambda machine, day: day >= 2 + machine // 6},
    "a roll-back": {"slowness": drift, "pins": lambda machine, day: machine < 6 and day < 3},
    "pinned every other day": {
        "slowness": lambda machine, day: 0.7 if day % 2 < 1 else 1,
        "pins": lambda machine, day: machine < 6 and day % 2 < 1,
    },
    "a daily cycle, and many programs": {
        "slowness": lambda machine, day: 1 + 0.4 * sin(2 * pi * day),
        "is_open": lambda machine, day: machine >= 6 or day % 1 > 0.5,
        "pins": lambda machine, day: machine < 6,
        "programs": tuple(Program(f"user{number}", 5) for number in range(100)),
    },
}


@pytest.mark.parametrize("change", [0, -0.1, 0.1])
@pytest.mark.parametrize("name", TIMES)
def test_what_changes_with_time_is_not_put_down_to_pinning(name, change):
    for seed in range(3):
        assert_finds(data(replace(SHARP, change=change, cluster_size=10**6, **TIMES[name]).ads(seed)), change)


@pytest.mark.parametrize("days", [(4, 7), (-9, 2)], ids=["the end", "the start"])
def test_long_jobs_that_the_history_cuts_off_make_no_effect(days):
    pool = Pool(
        spread=1, slots=16, cluster_size=10**6, pins=lambda machine, day: machine < 6 and days[0] <= day < days[1]
    )
    found = [data(pool.ads(seed)) for seed in range(8)]

    assert sum(each["verdict"] == UNCLEAR for each in found) >= 7
    assert abs(sum(each["change"] for each in found) / len(found)) < 0.05


def test_a_machine_that_pins_from_half_way_counts_on_the_pinned_side_only():
    assert all(data(SHARP.ads(seed))["machines"] == {"unpinned": 18, "pinned": 6} for seed in range(4))


def test_jobs_that_start_in_one_second_are_not_matched_by_their_place_in_the_history():
    ads = sorted(history(1, -0.1), key=length)

    assert_finds(data(ad | {"JobCurrentStartDate": EPOCH, "CompletionDate": EPOCH + length(ad)} for ad in ads), -0.1)


def test_a_trial_of_three_job_lengths_shows_most_of_an_effect():
    pool = replace(SHARP, change=0.3, spread=0.4, slots=100, programs=(Program("alice", 24),))

    assert_finds(data(pool.ads(1)), 0.3, within=0.1)


def test_while_no_pinned_job_has_ended_only_the_queue_can_tell():
    pool = replace(SHARP, change=9, programs=(Program("alice", 24),), spread=0.05)
    found = data(pool.ads(1))

    assert (found["verdict"], found["jobs"]["pinned"]) == (CANNOT_TELL, 0)
    assert data(replace(pool, queue=True).ads(1))["verdict"] == "slower"


def test_short_jobs_give_no_all_clear_while_the_long_pinned_ones_have_not_ended():
    programs = Program("short", 1, share=30, change=-0.1), Program("long", 40, change=1)
    found = data(replace(SHARP, programs=programs, spread=0.05).ads(1))

    assert found["verdict"] == CANNOT_TELL
    assert "too long for so short a trial" in found["reason"]


def test_a_cluster_of_which_no_job_has_ended_does_not_count_as_unchanged():
    ads = replace(SHARP, change=-0.1, queue=True).ads(1)
    endless = {"ClusterId": 999, "Owner": "dave", "CpusProvisioned": 8, "JobStatus": 2, "ServerTime": EPOCH + 7 * DAY}
    running = [ad | endless | {"GlobalJobId": f"ap#999.{at}"} for at, ad in enumerate(ads[:2000:5])]

    assert "too long for so short a trial" in data(ads + running)["reason"]


def test_running_jobs_are_neither_lost_nor_short():
    found = data(replace(SHARP, queue=True).ads(1))

    assert_finds(found, 0)
    assert found["lost_jobs"] == {"unpinned": 0, "pinned": 0}
    assert found["left_out"]["that are still running"] > 100


@pytest.mark.parametrize("dropped", [(), ("ServerTime",)])
def test_pinned_jobs_that_hang_count_when_the_queue_is_given(dropped):
    def hang(ad, machine, chance):
        return {"CompletionDate": EPOCH + 99 * DAY} if ad["ChirpPinStatus"] and chance.random() < 0.05 else {}

    pool = replace(SHARP, change=-0.05, slots=16, fate=hang)

    assert data(pool.ads(1))["verdict"] == "faster"
    assert data(without(replace(pool, queue=True).ads(1), *dropped))["verdict"] == "slower"


def test_a_job_that_ended_after_the_queue_was_listed_counts_as_ended():
    ads = SHARP.ads(1)
    queued = [ad | {"JobStatus": 2, "ServerTime": EPOCH + 9 * DAY} for ad in ads if "ChirpPinStatus" in ad]

    assert data(queued + ads)["change"] == data(ads)["change"]


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"JobStatus": 3}, "were removed or held"),
        ({"JobStatus": 5, "ChirpPinStatus": None}, "were removed or held"),
        ({"ExitCode": 1}, "failed"),
        ({"ExitBySignal": True, "ExitCode": None}, "failed"),
        ({"NumJobStarts": 2}, "were evicted or ran again"),
    ],
)
def test_lost_pinned_jobs_forbid_an_all_clear(attributes, words):
    found = data(replace(ALL_WEEK, change=-0.1, fate=losing(attributes)).ads(1))

    assert (found["verdict"], found["change"], found["lost_more"]) == (CANNOT_TELL, None, "pinned")
    assert found["reason"].startswith("the pinned side lost more jobs")
    assert words in found["reason"]


@pytest.mark.parametrize(("side", "machines"), [("pinned", range(6)), ("unpinned", range(6, 24))])
def test_a_time_limit_on_one_side_is_no_effect(side, machines):
    def limit(ad, machine, chance):
        is_over = machine in machines and length(ad) > 11 * HOUR
        return {"JobStatus": 3, "CompletionDate": ad["JobCurrentStartDate"] + 11 * HOUR} if is_over else {}

    found = data(replace(ALL_WEEK, spread=0.5, programs=(Program("alice", 6),), fate=limit).ads(1))

    assert (found["verdict"], found["lost_more"]) == (CANNOT_TELL, side)


def test_a_verdict_against_the_side_that_lost_jobs_stands():
    said = text(replace(ALL_WEEK, change=0.1, fate=losing({"ExitCode": 1})).ads(1))

    assert said.startswith("Slower")
    assert "the pinned side lost more jobs" in said


def test_a_loss_of_few_but_long_jobs_is_seen():
    def fate(ad, machine, chance):
        is_hit = ad["Owner"] == "long" and machine < 6
        return {"ExitCode": 1} if chance.random() < (0.4 if is_hit else 0.1 * (ad["Owner"] == "short")) else {}

    programs = Program("short", 0.2, share=60), Program("long", 12, cpus=8)

    found = data(replace(ALL_WEEK, programs=programs, slots=2, fate=fate).ads(1))

    assert found["lost_more"] == "pinned"


def test_a_loss_of_long_jobs_is_not_explained_by_rates_that_say_the_opposite():
    def fate(ad, machine, chance):
        rates = {("long", True): 0.4, ("short", False): 0.1}
        return {"ExitCode": 1} if chance.random() < rates.get((ad["Owner"], machine < 6), 0) else {}

    programs = Program("short", 0.2, share=60), Program("long", 12, cpus=8)

    reason = data(replace(ALL_WEEK, programs=programs, slots=2, fate=fate).ads(1))["reason"]

    assert reason.startswith("the pinned side lost more jobs of some kinds, such as long ones, although fewer")


@pytest.mark.parametrize(("evicting", "side"), [(range(6), "pinned"), (range(24), None)])
def test_jobs_that_ran_again_elsewhere_show_where_they_were_evicted(evicting, side):
    def fate(ad, machine, chance):
        if chance.random() > 0.1:
            return {}
        return {"NumJobStarts": 2, **({"ChirpPinStatus": "cpuset"} if chance.choice(evicting) < 6 else {})}

    found = data(replace(ALL_WEEK, fate=fate).ads(1))

    assert found["lost_more"] == side
    assert found["lost_jobs"]["unpinned"] > 2 * found["lost_jobs"]["pinned"]


def test_losses_on_both_sides_raise_no_alarm():
    def fate(ad, machine, chance):
        return {"ExitCode": 1} if chance.random() < (0.3 if machine in (0, 1, 2, 6, 7, 8, 9) else 0.05) else {}

    for seed in range(5):
        found = data(replace(SHARP, change=-0.1, fate=fate).ads(seed))
        assert (found["verdict"], found["lost_more"]) == ("faster", None)


def test_one_flaky_machine_in_a_large_pool_raises_no_alarm():
    pool = replace(ALL_WEEK, machines=100, slots=3, fate=losing({"ExitCode": 1}, on=[0], share=0.4))

    assert data(pool.ads(1))["lost_more"] is None


@pytest.mark.parametrize(("others", "verdict"), [(0, "faster"), (0.1, CANNOT_TELL)])
def test_a_black_hole_is_named_and_neither_raises_nor_hides_an_alarm(others, verdict):
    def fate(ad, machine, chance):
        if machine == 0:
            return {"ExitCode": 1, "CompletionDate": ad["JobCurrentStartDate"] + 600}
        return {"ExitCode": 1} if machine < 6 and chance.random() < others else {}

    found = data(replace(ALL_WEEK, change=-0.1, fate=fate).ads(1))

    assert (found["verdict"], found["black_holes"]) == (verdict, ["node0.example.org"])


@pytest.mark.parametrize("trial", [{}, {"pinned": 3}, {"both_ways": True, "attributes": False, "machines": 2}], ids=str)
def test_without_an_effect_it_claims_one_about_once_in_twenty(trial):
    words = ["--same-machine"] * ("both_ways" in trial)
    verdicts = [data(history(seed, jobs=300, **trial), *words)["verdict"] for seed in range(200)]

    assert verdicts.count(CANNOT_TELL) < 50
    assert 1 <= verdicts.count("faster") + verdicts.count("slower") <= 16


def test_many_jobs_on_machines_that_differ_do_not_make_a_narrow_interval():
    found = data(replace(ALL_WEEK, machine_spread=0.15).ads(1))

    assert found["high"] - found["low"] > 0.15
    assert found["needed"]["jobs"] is None
    assert found["needed"]["machines"] > 12


def test_a_small_side_borrows_the_spread_of_the_large_one_and_one_odd_machine_is_still_no_effect():
    pool = replace(SHARP, pins=lambda machine, day: machine < 3)
    estimate = compare.judge(lowered(pool.ads(1)), arguments()).result.estimate

    assert estimate.margin() < 2.5 * estimate.error  # Three machines alone would need over three standard errors.
    assert_finds(data(replace(pool, slowness=lambda machine, day: 1.5 if machine == 0 else 1).ads(1)), 0, within=0.2)


@pytest.mark.parametrize(
    "name", ["both sides lose jobs, and one node is a black hole", "spread 1.0, with the running jobs"]
)
def test_the_benchmark_reads_its_histories_as_the_command_does(name):
    pool = replace(TRIALS[name], slots=1)

    assert MadeUpSamples(pool.full_ads(1)).all == Samples(lowered(pool.ads(1))).all


@pytest.mark.parametrize("attributes", [True, False])
def test_a_faster_pinned_rack_is_no_gain(attributes):
    assert data(history(1, rack=0.7, attributes=attributes))["verdict"] == CANNOT_TELL


@pytest.mark.parametrize("hardware", [True, False])
def test_machines_that_were_faster_before_they_pinned_are_no_gain(hardware):
    found = data(replace(SHARP, slowness=faster_rack, hardware=hardware).ads(1))

    assert_finds(found, 0)
    assert found["same_machine"]


@pytest.mark.test_all("statistical trials")
def test_a_slightly_faster_rack_under_the_same_name_is_taken_out_in_full():
    pool = Pool(cluster_size=1, machine_spread=0, slowness=lambda machine, day: 0.95 if machine < 6 else 1)

    assert abs(fmean(data(pool.ads(seed))["change"] for seed in range(12))) < 0.0125


def test_a_faster_rack_does_not_hide_a_loss_elsewhere():
    others = [{**ad, "GlobalJobId": f"{ad['GlobalJobId']}1"} for ad in history(1, rack=0.5) if "ChirpPinStatus" in ad]

    assert data([*history(1, 0.1), *others])["verdict"] == "slower"


def test_before_and_after_alone_has_to_be_asked_for():
    pool = replace(SHARP, change=-0.1, machines=2, slots=32, cluster_size=10**6, pins=lambda machine, day: day >= 4)
    ads = pool.ads(1)

    assert "--same-machine" in data(ads)["reason"]
    assert_finds(data(ads, "--same-machine"), -0.1)
    assert "Anything else that changed" in text(ads, "--same-machine")


def test_after_a_quick_roll_out_same_machine_uses_more_than_the_overlap():
    pool = replace(SHARP, change=-0.1, cluster_size=10**6, pins=lambda machine, day: day >= 4 + machine / 72)

    assert data(pool.ads(1), "--same-machine")["jobs"]["pinned"] > 1000


def test_before_and_after_is_not_misled_by_the_cut_off():
    pool = Pool(spread=0.8, machines=4, slots=200, pins=lambda machine, day: day >= 4)
    found = [data(pool.ads(seed), "--same-machine") for seed in range(3)]

    assert_finds(sorted(found, key=lambda each: each["change"])[1], 0)


def test_same_machine_still_allows_for_drift_where_other_machines_show_it():
    found = data(replace(SHARP, slowness=drift).ads(2), "--same-machine")

    assert_finds(found, 0)
    assert found["same_machine"]


@pytest.mark.parametrize("change", [-0.1, 0.1])
@pytest.mark.parametrize("trial", [{}, {"both_ways": True, "attributes": False}, {"both_ways": True, "machines": 1}])
def test_a_planted_change_is_found(change, trial):
    assert_finds(data(history(1, change, **trial), *["--same-machine"] * bool(trial)), change, within=0.04)


def test_jobs_that_opt_out_are_compared_with_the_others_of_their_machine():
    ads = [{"ChirpPinStatus": "unpinned: it opted out"} | ad for ad in history(1, -0.1, both_ways=True, machines=1)]

    assert_finds(data(ads, "--same-machine"), -0.1)


def test_silent_jobs_give_no_verdict_where_every_machine_pins():
    assert data(history(1, both_ways=True))["jobs"]["unpinned"] == 0


@pytest.mark.parametrize("few", [{"jobs": 60}, {"pinned": 2}], ids=str)
def test_too_few_data_cannot_tell(few):
    assert data(history(1, -0.3, **few))["reason"].startswith("each side needs 30 jobs")


def test_the_verdict_follows_the_core_hours_and_names_the_groups():
    long = [Program(f"long{number}", 8, cpus=4, change=0.6) for number in range(2)]
    short = [Program(f"short{number}", 0.5, change=-0.11) for number in range(18)]
    ads = replace(ALL_WEEK, programs=(*long, *short), slots=2, cluster_size=10**6).ads(1)
    found = data(ads)

    assert_finds(found, (64 * 0.6 - 9 * 0.11) / 73, within=0.05)
    assert found["core_hours"]["pinned"] / found["core_hours"]["unpinned"] == pytest.approx(1 + found["change"])
    assert {each["group"]["Owner"] for each in found["losers"]} == {"long0", "long1"}
    assert all(each["low"] < 0.6 < each["high"] for each in found["losers"])
    assert {each["group"]["Owner"][:5] for each in found["gainers"]} == {"short"}
    assert "long0 /home/long0/run cluster" in text(ads)


@pytest.mark.parametrize("short", [-0.15, 0.05])
def test_core_hours_decide_within_a_group_too(short):
    programs = Program("alice", 10, change=0.5), Program("alice", 1, share=6, change=short)
    found = data(replace(ALL_WEEK, programs=programs, cluster_size=1, slots=16).ads(1))

    assert_finds(found, (10 * 0.5 + 6 * short) / 16, within=0.08)


def test_the_core_hours_are_those_of_the_trial():
    found = data(replace(SHARP, programs=(Program("alice", 2, cpus=4),), slots=4).ads(1))

    assert found["core_hours"]["unpinned"] == pytest.approx(24 * 4 * 4 * 72, rel=0.03)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (lambda number: "/bin/pilot.sh", "/bin/pilot.sh"),
        (lambda number: f"/spool/{number:04}/pilot.sh", "/spool/*/pilot.sh"),
        (lambda number: "-".join(str(number)), None),
    ],
    ids=["one command", "a copy for each job", "a script for each job"],
)
def test_one_job_clusters_are_grouped_by_owner_and_command(command, named):
    found = data(ad | {"Cmd": command(ad["ClusterId"])} for ad in replace(SHARP, change=-0.15, cluster_size=1).ads(1))

    assert_finds(found, -0.15)
    assert found["gainers"][0]["group"].get("Cmd") == named


def test_one_job_clusters_without_an_owner_are_not_taken_for_alike():
    assert "Add Owner and Cmd" in data(without(replace(SHARP, cluster_size=1).ads(1), "Owner", "Cmd"))["reason"]


def test_jobs_without_a_group_lower_the_coverage():
    ads = [ad | {"ClusterId": 1000 + at} if at % 2 else ad for at, ad in enumerate(ALL_WEEK.ads(1))]

    assert data(without(ads, "Owner", "Cmd"))["coverage"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("size", "spread", "by_cluster"), [(4, 0.7, True), (2, 0, False), (50, 0.7, True)])
def test_clusters_are_used_where_they_tell_more(size, spread, by_cluster):
    found = data(replace(ALL_WEEK, change=-0.1, cluster_size=size, cluster_spread=spread).ads(1))

    assert_finds(found, -0.1)
    assert ("ClusterId" in found["gainers"][0]["group"]) == by_cluster


def test_small_clusters_that_miss_a_side_by_chance_are_no_gap():
    found = data(Pool(change=-0.1, cluster_size=4, cluster_spread=0.7).ads(6))

    assert found["verdict"] != CANNOT_TELL
    assert found["coverage"] > 0.8


def test_by_names_what_makes_jobs_alike():
    def fate(ad, machine, chance):
        """The pinned machines get more of the quick kind."""
        if chance.random() < (0.8 if machine < 6 else 0.3):
            return {"Kind": "quick", "CompletionDate": (ad["JobCurrentStartDate"] + ad["CompletionDate"]) // 2}
        return {"Kind": "slow"}

    pools = [replace(ALL_WEEK, fate=fate).ads(seed) for seed in range(4)]

    assert data(pools[0])["verdict"] == "faster"
    assert fmean(data(ads, "--by", "kind,Owner")["change"] for ads in pools) == pytest.approx(0, abs=0.01)


PILOTS = replace(ALL_WEEK, programs=(Program("cms", 48, cpus=8),), fixed_length=True, cluster_size=1, change=0.25)


def test_pilots_are_judged_by_the_cpu_time_that_they_deliver():
    ads = PILOTS.ads(1)

    assert_finds(data(ads), 0.25, within=0.04)
    assert data(ads)["figures"] == ["cpu"]
    assert text(ads).startswith("Slower: pinned jobs delivered ")
    assert data(ads, "--figure", "CPU")["change"] == data(ads)["change"]
    assert_finds(data(ads, "--figure", "runtime"), 0)
    assert "If they are pilots, list RemoteUserCpu" in text(without(ads, "RemoteUserCpu"))


@pytest.mark.parametrize("change", [0.25, -0.2])
def test_pilots_of_uneven_length_are_judged_by_their_cpu_time_too(change):
    found = data(replace(histories.UNEVEN_PILOTS, change=change).ads(1))

    assert_finds(found, change, within=0.04)
    assert found["by_figure"]["runtime"]["change"] == pytest.approx(0, abs=0.03)


def test_pilots_that_lose_outweigh_other_jobs_that_gain():
    others = replace(ALL_WEEK, change=-0.05).ads(1)
    pilots = [
        ad | {"GlobalJobId": f"ce#{at}"} for at, ad in enumerate(replace(histories.UNEVEN_PILOTS, change=0.25).ads(1))
    ]
    found = data(others + pilots)

    assert (found["verdict"], found["figures"]) == ("slower", ["cpu", "runtime"])


@pytest.mark.parametrize("attribute", ["RequestMemory", "MemoryProvisioned", "RequestDisk", "RequestGpus"])
def test_jobs_that_ask_for_more_are_not_alike(attribute):
    ads = replace(histories.UNEVEN_MEMORY, spread=0.15, machine_spread=0).ads(1)

    assert_finds(data({name.replace("RequestMemory", attribute): ad[name] for name in ad} for ad in ads), 0)


@pytest.mark.parametrize("hardware", [{}, {"MachineAttrCpuModelNumber0": 1}], ids=["one kind", "two kinds"])
def test_one_small_user_gives_no_verdict_on_the_pool(hardware):
    ads = replace(histories.OWN_NODES, change=-0.2).ads(1)
    found = data(ad | hardware if int(re.search(r"node(\d+)", ad["LastRemoteHost"])[1]) > 11 else ad for ad in ads)

    assert (found["verdict"], found["change"]) == (CANNOT_TELL, None)
    assert "a verdict on the pool needs 50%" in found["reason"]


@pytest.mark.test_all("statistical trials")
def test_the_interval_holds_the_change_in_core_hours_where_short_jobs_gain_and_long_ones_lose():
    found = [data(replace(histories.SHORT_GAIN_LONG_LOSE, slots=2).ads(seed)) for seed in range(20)]

    assert sum(each["low"] < histories.ITS_TRUE_CHANGE < each["high"] for each in found) >= 18


def test_a_job_that_was_cleared_after_it_completed_is_not_lost():
    ads = ALL_WEEK.ads(1)

    assert data(ad | {"JobStatus": 3, "LastJobStatus": 4} if "ChirpPinStatus" in ad else ad for ad in ads) == data(ads)


def test_suspensions_that_only_pinned_nodes_measure_are_no_gain():
    ads = [ad | {"ChirpSuspendedSeconds": length(ad) // 2} if "ChirpPinStatus" in ad else ad for ad in ALL_WEEK.ads(1)]

    assert_finds(data(ad | {"CumulativeSuspensionTime": 0} for ad in ads), 0)


def test_steady_jobs_that_end_sooner_are_not_taken_for_pilots():
    assert_finds(data(replace(ALL_WEEK, change=-0.025, spread=0.005).ads(1)), -0.025, within=0.005)


def test_any_attribute_can_be_the_figure():
    ads = ALL_WEEK.ads(1)
    for number, ad in enumerate(ads):
        ad["Rate"] = (number % 5 > 0) * (125 if "ChirpPinStatus" in ad else 100)
    del ads[2000]["Rate"]

    assert_finds(data(ads, "--figure", "rate"), -0.2)
    assert_finds(data(ads, "--figure", "Rate", "--lower-is-better"), 0.25, within=0.04)
    assert data(ads, "--figure", "Rate")["left_out"]["without the figure"] == 1
    assert "% more Rate than unpinned ones" in text(ads, "--figure", "Rate")


def test_a_wide_interval_comes_with_the_size_that_would_narrow_it():
    pool = replace(ALL_WEEK, spread=0.7, slots=2)
    found = data(pool.ads(1))
    times = median(data(pool.ads(seed))["needed"]["times"] for seed in range(1, 4))
    larger = [data(replace(pool, slots=round(2 * times)).ads(seed)) for seed in range(1, 4)]

    assert found["needed"]["jobs"] > 3 * found["jobs"]["pinned"]
    assert f"{found['needed']['machines']} pinned machines" in text(pool.ads(1))
    assert median((each["high"] - each["low"]) / 2 for each in larger) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(("pinned", "side", "empty"), [(0, "unpinned", "pinned"), (24, "pinned", "unpinned")])
def test_with_one_side_empty_the_other_is_counted(pinned, side, empty):
    found = data(history(1, pinned=pinned))

    assert found["reason"].startswith(f"the history has no {empty} job")
    assert (found["jobs"], found["machines"]) == ({side: 1500, empty: 0}, {side: 24, empty: 0})


def test_silent_jobs_of_a_pinning_machine_are_not_unpinned():
    found = data(replace(ALL_WEEK, change=-0.2, fate=losing({"ChirpPinStatus": None}, share=0.5)).ads(1))

    assert_finds(found, -0.2)
    assert found["machines"] == {"unpinned": 18, "pinned": 6}
    assert found["left_out"]["that may have been pinned without saying so"] > 500


@pytest.mark.parametrize("mode", ["native", "static"])
def test_the_machines_mode_tells_the_side(mode):
    ads = replace(SHARP, change=-0.1).ads(1)
    marked = [ad | {"MachineAttrCpuAffinityMode0": mode if "ChirpPinStatus" in ad else "none"} for ad in ads]

    assert_finds(data(without(marked, "ChirpPinStatus")), -0.1)


def test_jobs_that_started_while_pinning_was_off_do_not_count_as_pinned():
    ads = replace(SHARP, change=-0.1).ads(1)
    pinning = {"MachineAttrCpuAffinityMode0": "wrapper"}
    marked = [ad | pinning | {"MachineAttrCpuPinningReady0": "ChirpPinStatus" in ad} for ad in ads]

    assert_finds(data(without(marked, "ChirpPinStatus")), -0.1)


def test_the_pinned_machines_can_be_named():
    ads = without(replace(SHARP, change=-0.1).ads(1), "ChirpPinStatus")
    since = datetime.fromtimestamp(EPOCH + 4 * DAY).isoformat()

    assert_finds(data(ads, "--pinned", "NODE[0-4],node5.example.*", "--since", since), -0.1)


def test_jobs_that_say_nothing_of_speed_are_left_out():
    (ad,) = history(1, jobs=1)
    odd = [
        {"ExitCode": 1},
        {"JobStatus": 3, "LastJobStatus": 2},
        {"JobStatus": 1, "LastRemoteHost": None, "NumJobStarts": 0},
        {"NumJobStarts": 2},
        {"CompletionDate": EPOCH + 3},
        {"LastRemoteHost": None},
    ]

    assert data([ad, ad, *(ad | change | {"GlobalJobId": str(change)} for change in odd)])["left_out"] == {
        "that failed or did not complete": 3,
        "that ran more than once": 1,
        "that ran for less than 10 s": 1,
        "without LastRemoteHost or their dates": 1,
        "listed twice": 1,
    }


def test_every_job_is_compared_or_left_out():
    ads = replace(SHARP, fate=losing({"ExitCode": 1}, on=range(24))).ads(1)
    found = data(ads)

    assert sum(found["jobs"].values()) + sum(found["left_out"].values()) == len(ads)


def test_a_history_by_the_recipe_of_0_2_gives_a_verdict():
    assert_finds(data(without(replace(SHARP, change=-0.1).ads(1), "Owner", "Cmd", "RemoteUserCpu")), -0.1)


@pytest.mark.parametrize("trial", [{}, {"both_ways": True, "machines": 1}])
def test_a_history_without_dates_gives_a_verdict(trial):
    ads = [ad | {"RemoteWallClockTime": length(ad)} for ad in history(1, -0.1, **trial)]

    found = data(without(ads, "CompletionDate", "JobCurrentStartDate"), *["--same-machine"] * bool(trial))

    assert_finds(found, -0.1, within=0.04)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--by", "Ownr"], "no job in the history has the attribute Ownr"),
        (["--by", "a+b"], "not a list of attributes"),
        (["--figure", "Events"], "has a number from 0 up in the attribute Events"),
        (["--figure", "cpu"], "RemoteUserCpu"),
        (["--figure", "a/b"], "not runtime, cpu or the name of one job attribute"),
        (["--lower-is-better"], "needs a --figure"),
        (["--pinned", "rack*"], "no job in the history ran on a machine named 'rack"),
        (["--since", "Monday"], "not a date"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(words, message):
    with pytest.raises((ValueError, argparse.ArgumentError), match=message):
        data(history(1, jobs=20), *words)


@pytest.fixture
def command(tmp_path, capsys):
    def run(*texts, words=()):
        files = [tmp_path / str(number) for number in range(len(texts))]
        for file, content in zip(files, texts):
            file.write_bytes(content.encode())
        compare.run(arguments(*map(str, files), *words))
        return capsys.readouterr().out

    return run


def test_the_command_reads_json_and_the_long_form_alike(command):
    ads = list(history(1, -0.1))
    said = command(json.dumps(ads, indent=1))

    assert said.startswith("Faster: pinned jobs took ")
    assert command("\ufeff" + long_form(ads[:700]).replace("\n", "\r\n"), json.dumps(ads[700:])) == said
    assert json.loads(command(long_form(ads), words=["--json"]))["machines"] == {"unpinned": 18, "pinned": 6}
    assert "SYSTEM_JOB_MACHINE_ATTRS" in command(long_form(history(1, attributes=False)))
    assert "no job in the history can be used" in command(long_form(ad | {"ExitCode": 1} for ad in ads))
    with pytest.raises(ValueError, match="values without their names"):
        command("12 4 node1\n")


def test_what_users_wrote_cannot_steer_the_terminal(command):
    ads = replace(SHARP, fate=losing({"ExitCode": 1, "LastRemoteHost": "bad\x1b[2J"}, on=[23], share=1)).ads(1)
    said = command(json.dumps([ad | {"Owner": "eve\x1b[2J\n"} for ad in ads]))

    assert "eve?[2J?" in said
    assert "bad?[2j" in said
    assert "\x1b" not in said


MANUAL = (Path(__file__).parents[4] / "docs" / "compare.md").read_text(encoding="utf-8")


def test_the_manuals_attributes_give_its_sample_and_it_names_every_key(command):
    names = re.findall(r"\w+", re.search(r"names=(.*?)\ncondor_q", MANUAL, re.DOTALL)[1])
    programs = Program("alice", 4, change=0.08), Program("bob", 6, cpus=8)
    ads = Pool(change=-0.1, cluster_size=1, programs=programs).ads(1)
    listed = json.dumps([{name: ad[name] for name in names if name in ad} for ad in ads])

    assert f"```\n{command(listed)}```" in MANUAL
    assert [key for key in data(ads) if f"`{key}`" not in MANUAL.partition("## JSON")[2]] == []
