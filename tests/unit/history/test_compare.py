"""`corepin compare` on histories with a known answer."""

import argparse
import json

import pytest

from plugins.module_utils.history import effect, runs
from plugins.module_utils.node.commands import compare
from tests.histories import history, long_form


def measured(ads, same_machine=False):
    return effect.estimate(runs.Runs({name.lower(): value for name, value in ad.items()} for ad in ads), same_machine)


@pytest.mark.parametrize(("change", "verdict"), [(-0.1, "faster"), (0.1, "slower")])
@pytest.mark.parametrize("pilot", [{}, {"both_ways": True, "attributes": False}, {"both_ways": True, "machines": 1}])
def test_a_planted_change_is_found(change, verdict, pilot):
    found = measured(history(1, change, **pilot))

    assert compare.verdict(found) == verdict
    assert found.change[1] < change < found.change[2]


@pytest.mark.parametrize("pilot", [{}, {"pinned": 3}, {"both_ways": True, "attributes": False, "machines": 2}], ids=str)
def test_without_an_effect_it_claims_one_about_once_in_twenty(pilot):
    verdicts = [compare.verdict(measured(history(seed, jobs=400, **pilot))) for seed in range(300)]

    assert "cannot tell" not in verdicts
    assert 0.015 <= 1 - verdicts.count("no clear difference") / len(verdicts) <= 0.085


@pytest.mark.parametrize("attributes", [True, False])
def test_a_faster_pinned_rack_is_no_gain(attributes):
    assert compare.verdict(measured(history(1, rack=0.7, attributes=attributes))) == "cannot tell"


def test_a_faster_rack_does_not_hide_a_loss_elsewhere():
    others = [{**ad, "GlobalJobId": f"{ad['GlobalJobId']}1"} for ad in history(1, rack=0.5) if "ChirpPinStatus" in ad]

    assert compare.verdict(measured([*history(1, 0.1), *others])) == "slower"


@pytest.mark.parametrize("few", [{"jobs": 60}, {"pinned": 2}, {"pinned": 0}, {"pinned": 24}], ids=str)
def test_too_few_data_cannot_tell(few):
    assert compare.verdict(measured(history(1, -0.3, **few))) == "cannot tell"


def test_jobs_that_say_nothing_of_speed_are_left_out():
    (ad,) = ({name.lower(): value for name, value in each.items()} for each in history(1, jobs=1))
    odd = [
        {"exitcode": 1},
        {"jobstatus": 3},
        {"numjobstarts": 2},
        {"completiondate": 1700000003},
        {"clusterid": None},
        {},
    ]

    assert runs.Runs([ad, *(ad | change for change in odd)]).left_out == {
        runs.UNFINISHED: 2,
        **dict.fromkeys([runs.RESTARTED, runs.SHORT, runs.INCOMPLETE, runs.REPEATED], 1),
    }


def test_the_command_reads_json_and_the_long_form_alike(tmp_path, capsys):
    def run(*texts, as_json=False):
        files = [tmp_path / str(number) for number in range(len(texts))]
        for file, text in zip(files, texts):
            file.write_bytes(text.encode())
        compare.run(argparse.Namespace(files=list(map(str, files)), same_machine=False, json=as_json))
        return capsys.readouterr().out

    ads = list(history(1, -0.1))
    text = run(json.dumps(ads, indent=1))

    assert text.startswith("Faster: pinned jobs took ")
    assert run("\ufeff" + long_form(ads[:700]).replace("\n", "\r\n"), json.dumps(ads[700:])) == text
    assert json.loads(run(long_form(ads), as_json=True))["machines"] == {"unpinned": 18, "pinned": 6}
    assert "SYSTEM_JOB_MACHINE_ATTRS" in run(long_form(history(1, attributes=False)))
    assert "no job in the history can be used" in run(long_form(ad | {"ExitCode": 1} for ad in ads))
    with pytest.raises(ValueError, match="values without their names"):
        run("12 4 node1\n")
