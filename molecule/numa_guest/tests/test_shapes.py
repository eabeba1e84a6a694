"""The submit files in examples/submit, and shapes on a fragmented node."""

import subprocess
from pathlib import Path

import pytest

from lab import node, probe
from plugins.module_utils import cpulist

EXAMPLES = Path(__file__).parents[3] / "examples" / "submit"


@pytest.mark.test_all("further tests in the guest")
def test_the_examples(pool, guest):
    guest.write("/home/alice/self_pinning.py", (EXAMPLES / "self_pinning.py").read_text(), user="alice")
    names = ("sockets", "whole_machine", "spread")
    ads = pool.finished([id for name in names for id in pool.submit((EXAMPLES / f"{name}.sub").read_text())])
    sockets, whole_machine, spread = (guest.read(f"/home/alice/{name}.out") for name in names)

    assert sorted(sockets.splitlines()) == sorted(f"thread on CPU {cpu}" for cpu in range(0, 16, 2))
    assert (whole_machine, spread) == ("16\n", "0-1\n")
    assert [(ad["ChirpPinnedCores"], ad["ChirpPinnedSockets"], ad["ChirpPinStatus"]) for ad in ads[:2]] == [
        (8, 2, "cpuset")
    ] * 2


@pytest.mark.test_all("further tests in the guest")
def test_a_socket_aware_job_on_a_node_with_room_and_on_a_fragmented_one(pool):
    text = probe.using("Sockets(1, 1, 96)")
    single = pool.probe()
    (job,) = pool.started(pool.submit(text))
    assert job.cpus in (set(range(8)), set(range(8, 16)))
    assert (job.env["COREPIN_THREADS"], job.env["OMP_NUM_THREADS"]) == ("4", "8")
    # A program that names CPUs outside its cpuset gets an error, or the part that is inside.
    assert "Invalid argument" in job.run(f"taskset -c {min(single.cpus)} true", check=False).stderr
    assert job.run(f"taskset -c {min(single.cpus)},{min(job.cpus)} env -i nproc").stdout == "1\n"
    pool.finish(job, single)

    with node.policy(single.host, fill="pack"):  # A job that asked to be spread is never moved.
        pool.probe(cpus=4, **{"+CpuPlacement": '"spread"'})
    (job,) = pool.started(pool.submit(text))
    assert (len(job.cpus), job.env["COREPIN_THREADS"]) == (8, "3")
    assert pool.finish(job)[0]["ChirpPinStatus"].startswith("cpuset; fragmented: 3 of 4 cores")


@pytest.mark.test_all("further tests in the guest")
def test_openmp_and_mpi_find_the_jobs_cpus(pool, guest, tmp_path):
    subprocess.run(["gcc", "-fopenmp", "-o", tmp_path / "openmp", EXAMPLES / "openmp.c"], check=True)
    guest.write("/home/alice/openmp", (tmp_path / "openmp").read_bytes(), mode="755", user="alice")
    pool.probe(cpus=2)  # so that neither begins at CPU 0
    ads = pool.finished(
        [id for name in ("openmp", "mpi") for id in pool.submit((EXAMPLES / f"{name}.sub").read_text())]
    )
    threads, ranks = (
        [line.split()[-1] for line in guest.read(f"/home/alice/{name}.out").splitlines()] for name in ("openmp", "mpi")
    )
    openmp, mpi = (sorted(cpulist.parse(ad["ChirpPinnedCpus"])) for ad in ads)

    assert sorted(map(int, threads)) == openmp
    assert sorted(sorted(cpulist.parse(rank)) for rank in ranks) == [mpi[:2], mpi[2:]]
