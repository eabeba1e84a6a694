"""All that a job can write reaches one of these parsers."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils.condor.classad import Ad
from plugins.module_utils.condor.processes import Process
from plugins.module_utils.service.jobs import gpus
from plugins.module_utils.service.jobs.job import Job
from plugins.module_utils.service.support import protocol

seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)
NO_PROCESS = Process(0, 0, "", 0, 0)

names = st.sampled_from(
    ["Cpus", "Name", "ClusterId", "ProcId", "CpuPlacement", "CpuMaxSockets", "Environment", "AssignedGPUs", "GPUs_a"]
)
values = st.one_of(
    st.text(),
    st.text().map('"{}"'.format),
    st.integers().map(str),
    st.sampled_from(['"a"', '"', "9" * 5000, "1e9", "٣", '[ Id = "0000:11:00.0" ]']),
)
ads = st.lists(st.one_of(st.text(), st.builds("{} = {}".format, names, values))).map("\n".join)
words = st.sampled_from([b"claim", b"status", b" ", b"1", b"\n", b"\0"])


@seeded
@given(st.one_of(st.binary(max_size=64), st.lists(words).map(b"".join)))
def test_a_request_is_known_incomplete_or_refused(data):
    try:
        request = protocol.parse_request(data)
    except protocol.Refusal:
        return
    assert data == f"{request} 1\n".encode() if request else b"\n" not in data


@seeded
@given(ads)
def test_any_ad_gives_values_that_are_safe_to_log_and_use(text):
    job = Job(NO_PROCESS, NO_PROCESS, 0, None, "", Ad(text), False, Ad(text))

    assert re.fullmatch(r"[\w.?-]{0,64}", job.slot, re.ASCII)
    assert re.fullmatch(r"([0-9]+\.[0-9]+)?", job.id)
    assert job.max_sockets is None or 0 < job.max_sockets < 10**12
    assert "\n" not in job.placement
    assert all(map(str.isprintable, [*gpus.assigned(job.machine_ad), *gpus.addresses(job.machine_ad, {})]))
