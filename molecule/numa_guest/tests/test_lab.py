"""The lab itself works, so that a failure elsewhere is the collection's."""


def test_a_job_reports_its_mask_from_a_cgroup_of_its_own(pool):
    job = pool.probe(user="bob")

    assert job.user == "bob"
    assert job.cpus
    assert job.cpus <= set(range(16))
    assert "slot1_1" in job.cgroup
    assert job.host.read("/sys/devices/system/node/node1/cpulist") == "8-15\n"
