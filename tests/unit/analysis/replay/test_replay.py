import io
import json
import select
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.module_utils.analysis.replay import trace as traces
from plugins.module_utils.analysis.replay.simulation import CorepinNode, Rules
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.plan import options as plan_options
from tests.machines import CAPTURE_DIR, CAPTURES, Machine

TRACE = b'{"start": "a", "cpus": 2}\n{"start": "b", "cpus": 4}\n{"end": "a"}\n'
ANSWERS = [{"a": (0, 4)}, {"b": (1, 2, 5, 6)}, {}]

CHECKOUT = Path(__file__).resolve().parents[4]
JUDGE = CAPTURE_DIR.parent / "judge_placement.py"
COMMAND = [
    sys.executable,
    "-c",
    "import argparse; from plugins.module_utils.cli import replay;"
    "parser = argparse.ArgumentParser(); replay.add_arguments(parser); replay.run(parser.parse_args())",
]


def answers(trace):
    topology, lines = Machine().topology, io.StringIO(trace.decode(errors="replace"))
    return list(traces.replay(CorepinNode(CpuAllocator(topology, topology.allowed), Rules(fill="pack")), lines))


@pytest.mark.parametrize(
    "trace",
    [
        pytest.param(TRACE, id="clean"),
        pytest.param(b"\xef\xbb\xbf" + TRACE, id="BOM"),
        pytest.param(TRACE.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(TRACE.replace(b"\n", b"\n \n"), id="blank lines"),
        pytest.param(TRACE.rstrip(), id="no last newline"),
        pytest.param(TRACE.replace(b"4", b"4.0"), id="a whole number with a point"),
    ],
)
def test_answers(trace):
    assert answers(trace) == ANSWERS


def test_a_name_and_its_cpus_are_free_again_after_the_end():
    assert answers(TRACE + b'{"start": "a", "cpus": 4}')[-1] == {"a": (0, 3, 4, 7)}


def test_a_trace_that_overbooks_the_machine_gets_the_least_loaded_cpus():
    assert answers(TRACE + b'{"start": "c", "cpus": 5}')[-1] == {"c": (0, 1, 3, 4, 7)}


@pytest.mark.parametrize(
    "line, message",
    [
        (b'{"start": "c", "cpus": 2', "not JSON .* column 25"),
        (b'{"end": "\xe9"}', "not UTF-8"),
        (b"[1]", "not a JSON object"),
        (b'{"start": "c"}', r'the keys \["start"\] are neither'),
        (b'{"start": "c", "cpus": 1, "end": "b"}', "the keys .* are neither"),
        (b'{"start": 7, "cpus": 1}', "the job name 7 is not a string"),
        (b'{"start": "b", "cpus": 1}', 'job "b" is already running'),
        (b'{"end": "a"}', 'job "a" is not running'),
        (b'{"start": "c", "cpus": 0}', '"cpus" is 0; write a whole number'),
        (b'{"start": "c", "cpus": "2"}', '"cpus" is "2"; write a whole number'),
        (b'{"start": "c", "cpus": 1.5}', '"cpus" is 1.5; write a whole number'),
        (b'{"start": "c", "cpus": true}', '"cpus" is true; write a whole number'),
        (b'{"start": "c", "cpus": 1, "memory_mb": -1}', '"memory_mb" is -1; write a whole number from 0'),
        (b'{"start": "c", "cpus": 1, "memory_mb": "2G"}', '"memory_mb" is "2G"; write a whole number'),
        (b'{"start": "c", "cpus": 9}', '"cpus" is 9, but the machine holds 8'),
        (b'{"start": "c", "cpus": 1, "gpus": [0]}', r'"gpus" is \[0\], but the machine has no GPU'),
        (b'{"start": "c", "cpus": 1, "placement": "wide"}', '"placement" is "wide"; write one of "compact", "spread"'),
        (b'{"start": "c", "cpus": 1, "placement": null}', '"placement" is null; write one of'),
        (b'{"start": "c", "cpus": 1, "max_sockets": 0}', '"max_sockets" is 0; write a whole number from 1'),
        (b'{"end": "b", "gpus": []}', "the keys .* are neither"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ValueError, match=f"^line 5: {message}"):
        answers(TRACE + b"\n" + line)


def command(tmp_path, machine, *options):
    return [*COMMAND, "--sysroot", str(machine.write(tmp_path)), *options]


def test_each_answer_comes_before_the_next_line_is_read(tmp_path):
    """On all allowed CPUs, isolated ones too."""
    words = command(tmp_path, Machine(allowed="2-3", isolated="3"), "--oversubscription=2")
    with subprocess.Popen(words, cwd=CHECKOUT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line, answer in (b'{"start": "a", "cpus": 4}\n', b'{"a": [2, 2, 3, 3]}\n'), (b'{"end": "a"}\n', b"{}\n"):
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == answer


def test_an_answer_names_the_jobs_that_made_room(tmp_path):
    events = [*({"start": job, "cpus": 1} for job in "abcd"), {"end": "a"}, {"end": "c"}, {"start": "e", "cpus": 2}]
    words = command(tmp_path, Machine(sockets=2, cores=2, threads=1), "--make-room", "--fill", "pack")
    output = subprocess.check_output(words, cwd=CHECKOUT, input="\n".join(map(json.dumps, events)), text=True)
    assert json.loads(output.splitlines()[-1]) == {"e": [0, 1], "b": [2]}


@pytest.mark.skipif(not (CAPTURES and JUDGE.exists()), reason="the judge and its machines are not beside the checkout")
@pytest.mark.parametrize(
    "machine, options, nodes, cores",
    [
        ("nri-server", ["--load=0.8"], 97, 85),
        ("hwloc-offline-cpu0-node0", ["--load=0.8", "--oversubscription=4"], 97, 85),
        ("nri-server", ["--make-room"], 99, 99),
    ],
)
def test_the_judge_accepts_real_machines(machine, options, nodes, cores):
    words = [
        sys.executable,
        JUDGE,
        *options,
        "--jobs=300",
        CAPTURE_DIR / f"{machine}.json",
        "--",
        *COMMAND,
        "--fill=pack",
    ]
    judged = subprocess.run(words, cwd=CHECKOUT, capture_output=True, text=True)
    assert judged.returncode == 0, judged.stdout + judged.stderr
    figures = json.loads(judged.stdout)["corepin"]
    assert figures["fewest_numa_pct"] >= nodes
    assert figures["fewest_core_pct"] >= cores
    assert figures["moves_per_start"] <= 0.4


def test_a_wanted_line_is_answered_with_all_loans(tmp_path):
    wishes = [{"wanted": {"a": 2.0, "b": 0.1}}, {"wanted": {"a": 0.5, "b": 0.1}}]
    events = [{"start": "a", "cpus": 1}, {"start": "b", "cpus": 2}, *wishes]
    words = command(tmp_path, Machine(), "--lend", "local", "--fill", "pack")
    output = subprocess.check_output(words, cwd=CHECKOUT, input="\n".join(map(json.dumps, events)), text=True)
    assert list(map(json.loads, output.splitlines())) == [{"a": [0]}, {"b": [1, 5]}, {"a": [2]}, {}]


@pytest.mark.parametrize(
    ("lend", "wanted", "message"),
    [
        (None, "{}", "add --lend"),
        ("local", "[1]", "not a JSON object"),
        ("local", '{"a": 1}', 'job "a" is not running'),
        *(
            ("local", f'{{"b": {bad}}}', "write a number from 0")
            for bad in ("-1", '"2"', "NaN", "1e99", "true", "null")
        ),
    ],
)
def test_a_bad_wanted_line_is_named(lend, wanted, message):
    topology = Machine().topology
    node = CorepinNode(CpuAllocator(topology, topology.allowed), Rules(lend=lend))
    with pytest.raises(ValueError, match=f"^line 4: .*{message}"):
        list(traces.replay(node, io.StringIO(f'{TRACE.decode()}{{"wanted": {wanted}}}')))


def test_a_decimal_oversubscription_fills_every_cpu(tmp_path):
    words = command(tmp_path, Machine(), "--oversubscription", "1.5")
    output = subprocess.check_output(words, cwd=CHECKOUT, input='{"start": "a", "cpus": 12}', text=True)
    assert json.loads(output) == {"a": [0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 7, 7]}


@pytest.mark.skipif(not (CAPTURES and JUDGE.exists()), reason="the judge and its machines are not beside the checkout")
@pytest.mark.parametrize(("scope", "mix", "work"), [("local", "io", 97), ("anywhere", "bursty", 99.5)])
def test_the_judge_accepts_the_loans(scope, mix, work):
    judge, machine = JUDGE.with_name("judge_throughput.py"), CAPTURE_DIR / "nto-xeon-6230.json"
    words = [sys.executable, judge, "--lend", scope, "--mix", mix, "--jobs=300", machine, "--", *COMMAND]
    figures = json.loads(subprocess.check_output(words, cwd=CHECKOUT))
    assert figures["work_pct"] >= work
    assert figures["remote_jobs_pct"] <= 8
    assert figures["borrowers_per_lent_cpu"] <= 1.5


TWO_GPUS = Machine(sockets=2, cores=2, memory_mb=100, gpus=(0, 1))  # node 0 is CPUs 0-1,4-5


def run(tmp_path, events, *options, machine=TWO_GPUS):
    words = command(tmp_path, machine, *options)
    output = subprocess.check_output(words, cwd=CHECKOUT, input="\n".join(map(json.dumps, events)), text=True)
    return list(map(json.loads, output.splitlines()))


@pytest.mark.parametrize(
    "options, a, b",
    [([], [0, 1], [2, 3]), (["--fill=pack"], [0, 4], [2, 6]), (["--confine=numa_node"], [0, 1, 4, 5], [2, 3, 6, 7])],
)
def test_each_way_minds_memory(tmp_path, options, a, b):
    assert run(tmp_path, [{"start": job, "cpus": 2, "memory_mb": 60} for job in "ab"], *options) == [{"a": a}, {"b": b}]


def test_a_job_spills_from_its_home(tmp_path):
    events = [{"start": "a", "cpus": 4}, {"wanted": {"a": 4}}, {"wanted": {"a": 2}}, {"end": "a"}]
    assert run(tmp_path, events, "--confine=numa_node", "--lend=anywhere")[1:] == [{"a": [2, 3, 6, 7]}, {}, {}]


@pytest.mark.parametrize(
    "wishes, cpus",
    [
        ({"gpus": []}, [0, 1]),
        ({"gpus": [1]}, [2, 3]),
        ({"gpus": [0, 1]}, [0, 2]),
        ({"placement": "spread"}, [0, 2]),
        ({"placement": "Compact"}, [0, 4]),
        ({"max_sockets": 1}, [0, 4]),
    ],
)
def test_a_start_may_say_what_a_submit_file_says(tmp_path, wishes, cpus):
    assert run(tmp_path, [{"start": "a", "cpus": 2, **wishes}]) == [{"a": cpus}]


@pytest.mark.parametrize(
    "gpus, message",
    [
        *((bad, "write a list of indexes") for bad in (1, "0", None, [True], [0.5], [[0]])),
        *((bad, "numbered from 0 to 1") for bad in ([2], [-1])),
        ([0, 0], "name each GPU once"),
    ],
)
def test_bad_gpus_are_named(gpus, message):
    topology = TWO_GPUS.topology
    node, line = CorepinNode(CpuAllocator(topology, topology.allowed), Rules()), {"start": "a", "cpus": 1, "gpus": gpus}
    with pytest.raises(ValueError, match=f'^line 1: "gpus" is .*{message}'):
        list(traces.replay(node, [json.dumps(line)], topology.gpus))


@pytest.mark.parametrize("gpus, loans", [([0], {"a": [1, 2, 3]}), ([], {})])
def test_under_gpu_jobs_only_a_job_with_a_gpu_borrows_and_beside_it(tmp_path, gpus, loans):
    events = [{"start": "a", "cpus": 1, "gpus": gpus}, {"wanted": {"a": 5}}]
    machine = Machine(sockets=2, cores=4, threads=1, gpus=(0,))
    assert run(tmp_path, events, "--lend=gpu_jobs", machine=machine) == [{"a": [0]}, loans]


@pytest.mark.parametrize("options, memory_mb, moved", [([], 10, 0), (["--make-room"], 10, 1), (["--make-room"], 9, 0)])
def test_a_job_moves_only_with_the_option_and_holds_the_memory_that_it_asked_for(tmp_path, options, memory_mb, moved):
    events = [{"start": job, "cpus": 1, "memory_mb": 10} for job in "ab"]
    events.append({"start": "c", "cpus": 4, "memory_mb": memory_mb})
    assert len(run(tmp_path, events, *options)[-1]) == 1 + moved


def test_a_job_spills_from_its_cache(tmp_path):
    events = [{"start": "a", "cpus": 2}, {"wanted": {"a": 3}}]
    machine = Machine(sockets=2, l3s=2, cores=4, threads=1)
    assert run(tmp_path, events, "--confine=l3_cache", "--lend=local", machine=machine) == [
        {"a": [0, 1]},
        {"a": [2, 3]},
    ]


def test_the_oversubscription_has_the_limit_of_the_role(tmp_path):
    limit = plan_options.MAX_OVERSUBSCRIPTION
    assert run(tmp_path, [{"start": "a", "cpus": 2}], f"--oversubscription={limit}") == [{"a": [0, 0]}]
    words = [*COMMAND, f"--oversubscription={limit}.5"]
    refused = subprocess.run(words, cwd=CHECKOUT, input="", capture_output=True, text=True)
    assert f"is not a number from 1 to {limit}" in refused.stderr
