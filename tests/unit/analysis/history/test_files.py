"""Histories as sites keep them."""

import bz2
import gzip
import json
import sys
import tarfile
import tracemalloc

import pytest

from plugins.module_utils.analysis.history import formats, run, samples, source, ticker
from tests.histories import history, long_form, used

ADS = list(used(history(1, jobs=5)))
LIST = "[\n" + "\n,\n".join(json.dumps(ad, indent=2) for ad in ADS) + "\n]\n"
LINES = "".join(json.dumps(ad) + "\n" for ad in ADS)
BANNER = "Welcome to ap1 {test}\n\n[alice@ap1 ~]$ condor_history > history\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "history").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(source.in_files([str(tmp_path / "history")]))

    return read


def changed(change):
    return json.dumps([{name: change(name, value) for name, value in ad.items()} for ad in ADS])


def labelled(ad):
    """As -af:ln prints it."""
    return "\n ".join(f"{name} = {value}" for name, value in ad.items()) + "\n"


FORMS = {
    "joined with cat": long_form(ADS).replace("\n\n", "\n"),
    "-af:ln": "".join(map(labelled, ADS)),
    "-af:lng, undefined": "\n".join(labelled({**ad, "ExitCode": "undefined", "RemoteHost": "undefined"}) for ad in ADS),
    "null": changed(lambda name, value: None if name == "ExitCode" else value),
    "the schedd's file": long_form(ADS).replace("\n\n", '\n*** Offset = 0 ClusterId = 1 Owner = "alice"\n'),
    "gzip": gzip.compress(LIST.encode()),
    "two gzips": b"".join(gzip.compress(long_form(part).encode()) for part in (ADS[:2], ADS[2:])),
    "jq": "".join(json.dumps(ad, indent=2) + "\n" for ad in ADS),
    "-jsonl in lower case": "".join(json.dumps({name.lower(): ad[name] for name in ad}) + "\n" for ad in ADS),
    "nested ads": json.dumps([{"ToE": {"When": 1}, **ad, "Stats": {}} for ad in ADS]),
    "elasticdump": "".join(json.dumps({"_id": "1", "_source": ad}) + "\n" for ad in ADS),
    "an answer of Elasticsearch": json.dumps({"took": 1, "hits": {"hits": [{"_source": ad} for ad in ADS]}}, indent=2),
    "a banner above JSON": BANNER + LIST,
    "a banner above -long": BANNER + long_form(ADS),
    "milliseconds": changed(lambda name, value: 1000 * value if name.endswith("Date") else value),
    "numbers in quotes": changed(lambda name, value: str(value)),
    "PowerShell's UTF-16": LIST.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("piece", [70, 1000, formats.PIECE_SIZE])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_jobs(read, monkeypatch, form, piece):
    expected = [{name.lower(): value for name, value in ad.items()} for ad in ADS]
    monkeypatch.setattr(formats, "PIECE_SIZE", piece)
    found = read(FORMS[form])

    assert list(map(run.of, found)) == list(map(run.of, expected))
    assert samples.Samples(found).all == samples.Samples(expected).all
    assert len(samples.Samples(found).all) == len(ADS)


def test_a_joined_ad_keeps_the_first_attributes_that_the_one_before_it_lacks(read):
    ads = [
        {"Args": "", "MyType": "Job", "User": "a", "use_x509": 1},
        {"AcctGroup": "physics", "Args": "", "MyType": "Job", "User": "b"},
    ]

    assert [ad.get("acctgroup") for ad in read(long_form(ads).replace("\n\n", "\n"))] == [None, "physics"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LIST.removesuffix("]\n"), "cut short"),
        (LIST.removesuffix("]\n") + LIST, "cut short"),
        (LINES[:-9], "line 5: the file is cut short"),
        (long_form(ADS) + "Clust", "cut short"),
        (gzip.compress(LIST.encode())[:-30], "cut short"),
        (LINES + "Killed\n" + LINES, "line 6: not a job ad in JSON"),
        (LIST.replace('"JobStatus":', '"JobStatus"'), "line 5: not a job ad in JSON"),
        ("ClusterId = 1 Owner = alice\nClusterId = 2 Owner = bob\n", "several attributes share a line"),
        ('<?xml version="1.0"?>\n<classads>\n<c>\n', "this is XML"),
        ("ClusterId Owner RequestCpus\n1         alice 4\n", "a table with a header"),
        ('"ClusterId";"Owner"\r\n1;alice\r\n', "a table with a header"),
        (" ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD\n", "the usual table"),
        ("000 (042.000.000) 2026-03-01 10:00:00 Job submitted from host\n...\n", "event log"),
        ('{\n[\n    ClusterId = 1;\n    Owner = "alice"\n]\n}\n', "-long:new"),
        ('[\n    ClusterId = 1;\n    Owner = "alice"\n]\n', "-long:new"),
        (bz2.compress(LIST.encode()), "packed with bzip2"),
        (gzip.compress(tarfile.TarInfo("history").tobuf() + LIST.encode()), "packed with tar"),
    ],
    ids=range(17),
)
def test_a_damaged_file_is_named_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"history: .*{message}"):
        read(content)


@pytest.mark.parametrize("start", ["", '[\n{\n"Args": "', 'ClusterId = 1\nArgs = "'])
def test_an_endless_line_is_refused_without_being_read(tmp_path, start):
    (tmp_path / "history").write_text(start + "x" * 10 * formats.MAX_AD_SIZE)
    tracemalloc.start()
    with pytest.raises(ValueError, match="over the limit of 4 MiB"):
        list(source.in_files([str(tmp_path / "history")]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 6 * formats.MAX_AD_SIZE


def test_a_list_on_one_line_may_be_longer_than_an_ad(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_AD_SIZE", 1000)

    assert len(read(json.dumps(ADS * 10))) == 50


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, "\r\x1b[K4 jobs read\r\x1b[K"), (False, "")])
def test_only_a_terminal_gets_progress(read, monkeypatch, capsys, is_terminal, shown):
    monkeypatch.setattr(ticker, "EVERY", 4)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    read(LIST)

    assert capsys.readouterr().err == shown
