"""The lab itself works, so that a failure elsewhere is the collection's."""


def test_htcondor_sees_the_made_up_machines(pool):
    assert {ad["Machine"]: ad["DetectedCpus"] for ad in pool.slots()} == {"big": 96, "small": 32}


def test_a_job_reports_its_mask(pool):
    job = pool.probe(on="big")

    assert job.host.name == "big"
    assert job.cpus
