"""`corepin status` prints a map of the node's CPUs and a table of its jobs."""

from __future__ import annotations

import argparse
import re
import string
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from textwrap import wrap

from .. import cpulist, paths, service_client, switch
from ..analysis.history import ads, source
from ..condor import startd
from ..condor.classad import Ad
from ..condor.tools import CondorError
from ..policy import Policy
from ..service.measure import advice, usage
from ..service.publish import health
from ..service.support.status import HOMES, JobStatus, NodeStatus, Usage
from ..topology.model import Topology
from ..wording import counted
from . import table

TIMEOUT_SECONDS = 10
MAP_WIDTH = 72
MAP_LABEL_WIDTH = 23
LEGEND = "Each group is a core, each character a CPU:   . idle   - not for jobs   + several jobs   a letter: that job"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", metavar="JOB", help="say what limits this job, such as 42.0, cluster or slot")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--quick", action="store_true", help="skip measuring the jobs and checking the node")
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    """Prints the status of the node or of the chosen job, as text or as JSON."""
    if args.job and not Path(args.socket).exists() and not Path(paths.POLICY).exists():
        raise ValueError(f"this machine pins no jobs. {_where_to_ask(args.job.strip())}")
    node = snapshot(args.socket, measure=bool(args.job) or not args.quick, only=args.job)
    if not args.job and not args.quick:
        node = replace(node, problems=health.problems(node))
    if args.json:
        print(node.dumps())
    elif args.job:
        sentences = (advice.what_limits(job, node) for job in node.jobs)
        print(*sentences, "", *_job_table([("", job) for job in node.jobs], node.topology), sep="\n")
    else:
        print(*describe(node), sep="\n")
    return 0


def _where_to_ask(job: str) -> str:
    """Returns advice on where to ask about a job, for a machine that pins no jobs.

    On an access point the schedd knows the job's execute node, so the advice names it.
    """
    nodes: set[str] = set()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", job):
        with suppress(ValueError):
            nodes = {ads.host(ad) for ad in source.from_tool("condor_q", [job], ["RemoteHost"])} - {""}
    where = table.printable(", ".join(sorted(nodes))) or "the job's node, while the job runs"
    return f"Run `corepin status {job}` on {where}. On an access point, `corepin explain {job}` tells how it has run"


def snapshot(socket: str, measure: bool = True, only: str | None = None) -> NodeStatus:
    """Returns the node's status from the service, with each job's measured usage if `measure` is set.

    `only` keeps just the jobs with that job id, cluster id or slot name. If there are none, it raises ValueError.
    """
    try:
        node = NodeStatus.loads(service_client.ask(socket, "status", TIMEOUT_SECONDS))
    except service_client.Refusal as refusal:
        raise service_client.Refusal("; ".join(filter(None, (switch.notice(), str(refusal))))) from None
    jobs = _with_names(node.jobs)
    if only:
        name = only.strip().partition("@")[0]
        jobs = [job for job in jobs if name in (job.job, job.job.partition(".")[0], job.slot)]
        if not jobs:
            raise ValueError(f"no job {only} runs on this node; `condor_q -run` shows where it does")
    node = replace(node, jobs=jobs)
    return usage.measured(node) if measure else node


def _with_names(jobs: Sequence[JobStatus]) -> list[JobStatus]:
    """Returns the jobs, with the ids and users that the service withheld filled in from the startd's slot ads.

    The service names only the caller's own jobs. The startd reveals as much as its ALLOW_READ lets this user know.
    """
    slots: dict[str, Ad] = {}
    if not all(job.user for job in jobs):
        with suppress(OSError, ValueError, CondorError):
            policy = Policy.loads(Path(paths.POLICY).read_text())
            wanted = ["Name", "JobId", "RemoteOwner"]
            found = startd.slot_ads(policy.startd_address_file, wanted, policy.condor_bin, TIMEOUT_SECONDS)
            slots = {ad.string("Name").partition("@")[0]: ad for ad in found}

    def named(job: JobStatus) -> JobStatus:
        """Returns the job with the id and the user that its slot's ad gives."""
        ad = slots.get(job.slot, Ad())
        return replace(job, job=ad.string("JobId"), user=ad.string("RemoteOwner").partition("@")[0])

    return [job if job.user else named(job) for job in jobs]


def describe(node: NodeStatus) -> Iterator[str]:
    """Yields the lines of the whole status: the problems, the header, the CPU map and the table of jobs."""
    jobs = list(zip(cycle(string.ascii_letters), node.jobs))
    yield from _problem_lines(node)
    yield f"{node.free} of {node.capacity} slot CPUs are free. Jobs run on {_list_of('CPU', node.job_cpus)}."
    yield from _slot_cpu_lines(node)
    if node.confine in HOMES and not node.switched_off:
        yield f"New jobs share all the CPUs of their {HOMES[node.confine]}."
    if lent := node.lent_cpus:
        yield f"Busy jobs borrow {_list_of('CPU', lent)}. A loan ends when the CPU's owner needs it."
    if node.restart_owed:
        yield "The startd needs a restart. Until then, it keeps the slot CPUs that it started with."
    yield from ("", *_cpu_map(node.topology, node.job_cpus, jobs), LEGEND)
    yield _memory_line(node.topology, node.promised_mb or {})
    yield from (f"The service is corepin {node.version}.", "")
    yield from _job_table(jobs, node.topology) if jobs else ["No jobs."]


def _list_of(noun: str, numbers: Collection[int]) -> str:
    """Returns the numbers after their noun, as in "CPU 39" or "CPUs 2,4"."""
    plural = "" if len(numbers) == 1 else "s"
    return f"{noun}{plural} {cpulist.render(numbers)}"


def _slot_cpu_lines(node: NodeStatus) -> Iterator[str]:
    """Yields the lines that say how many slot CPUs a core or thread counts as, unless each thread is one."""
    hardware = "core" if node.unit == "core" else "hardware thread"
    if node.oversubscription > 1:
        yield f"The node is oversubscribed: each {hardware} counts as {node.oversubscription} slot CPUs."
    elif node.unit == "core":
        yield "Each core counts as 1 slot CPU."
    for size, cpus in node.unit_sizes.items():
        yield f"On {_list_of('CPU', cpus)}, each {hardware} counts as {counted(int(size), 'slot CPU')}."


def _problem_lines(node: NodeStatus) -> Iterator[str]:
    """Yields a line for each of the node's problems.

    If the health check was skipped, as under --quick, it still reports that pinning is off or the service is faulty.
    """
    if node.problems is not None:
        yield from (f"{each.level.name}: {each.message}" for each in node.problems)
        return
    if node.switched_off:
        yield f"WARNING: {switch.notice()}"
    if node.fault:
        yield f"CRITICAL: jobs cannot be pinned: {node.fault}"


def _job_table(jobs: Sequence[tuple[str, JobStatus]], topology: Topology) -> Iterator[str]:
    """Returns the lines of the table of jobs. Each job comes with the letter that marks it in the map."""
    place = ("CPUS", "NUMA", "L3") if topology.has_chiplets else ("CPUS", "NUMA")
    header = ("", "SLOT", "JOB", "USER", "ASKED", *place, "HELD BY", "USED", "WAITING", "THREADS", "REMOTE", "")
    return table.lines([header, *(_row(letter, job, topology.has_chiplets) for letter, job in jobs)])


def _memory_line(topology: Topology, promised_mb: dict[str, int]) -> str:
    """Returns the line that says how much of each NUMA node's memory is promised to jobs."""
    parts = (
        f"{size} of {topology.ordinary_memory_mb(int(node))} MiB in NUMA node {node}"
        for node, size in promised_mb.items()
    )
    return f"Memory promised to jobs: {', '.join(parts) or 'unknown'}."


def _cpu_map(topology: Topology, job_cpus: Sequence[int], jobs: Sequence[tuple[str, JobStatus]]) -> Iterator[str]:
    """Yields the CPU map, which has a row for each NUMA node of each socket and a character for each CPU."""
    marks = dict.fromkeys(job_cpus, ".")
    for letter, job in jobs:
        for cpu in job.cpus:
            marks[cpu] = letter if marks.get(cpu, ".") == "." else "+"
    for number, socket in enumerate(topology.sockets):
        for domain in filter(None, (socket & domain for domain in topology.numa_domains)):
            label = f"socket {number}, NUMA node {cpulist.render(topology.nodes_of(domain)) or '?'}"
            cores = ("".join(marks.get(cpu, "-") for cpu in sorted(core)) for core in topology.cores if core & domain)
            for line in wrap(" ".join(cores), MAP_WIDTH, break_on_hyphens=False):
                yield f"{label:{MAP_LABEL_WIDTH}} {line}"
                label = ""


def _row(letter: str, job: JobStatus, with_caches: bool) -> tuple[str, ...]:
    """Returns the cells of a job's row in the table."""
    remarks = {
        job.reason: True,
        job.origin: job.origin == "adopted",
        f"moved {job.moves}x": job.moves,
        f"borrows {_list_of('CPU', job.borrowed_cpus)}": job.borrowed_cpus,
        **dict.fromkeys(job.place_remarks, True),
        "needs these NUMA nodes for its memory": job.for_memory,
        "overloaded": job.overloaded,
        "size not confirmed by the startd": job.slot_cpus_source == "unverified ad",
        f"memory bound to {_list_of('NUMA node', job.memory_nodes)}": job.memory_nodes,
    }
    return (
        letter if job.cpus else "",
        job.slot,
        job.job,
        job.user,
        str(job.slot_cpus),
        cpulist.render(job.cpus) or "-",
        cpulist.render(job.numa_nodes) or "-",
        *([cpulist.render(job.l3_caches) or "-"] if with_caches else []),
        job.method if job.pinned else "unpinned",
        *_usage_cells(job.usage),
        "; ".join(remark for remark, applies in remarks.items() if remark and applies),
    )


def _usage_cells(measured: Usage | None) -> tuple[str, ...]:
    """Returns the cells USED, WAITING, THREADS and REMOTE, which are dashes if the job was not measured."""
    if not measured:
        return ("-",) * 4
    remote = "-" if measured.remote_memory is None else f"{measured.remote_memory:.0%}"
    return f"{measured.used:.1f}", f"{measured.waiting:.1f}", str(measured.runnable), remote
