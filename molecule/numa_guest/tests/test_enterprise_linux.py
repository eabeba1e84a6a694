"""EL9's systemd does not know DelegateSubgroup, so HTCondor puts jobs beside its unit."""

import pytest

from lab import node, probe
from plugins.module_utils import cpulist

UNIT = "[Service]\nDelegateSubgroup=\nAllowedCPUs=0-1\n"


@pytest.mark.test_all("further tests in the guest")
def test_jobs_get_cpusets_on_all_cpus_while_the_daemons_keep_to_theirs(pool, guest):
    guest.write("/etc/systemd/system/condor.service.d/test.conf", UNIT)
    guest.write(f"{node.CONFIG_DIR}/50-site", "CGROUP_ALL_DAEMONS = true\n")  # ignored before HTCondor 24.8
    with pool.fresh_ads():
        guest.run("systemctl daemon-reload && systemctl restart condor")
        pool.wait(lambda: not guest.run("condor_status && condor_q", check=False).rc, "the collector and the schedd")
    node.set_patience(guest, node.USUAL_PATIENCE)
    assert pool.play(check=True).changed["guest"] == 0
    node.set_patience(guest, node.EMULATED_PATIENCE)
    job = pool.probe(cpus=8)

    assert "condor.service" not in job.cgroup
    assert (len(job.cpus), node.listed(job)["method"]) == (8, "cpuset")
    assert cpulist.parse(job.run(probe.WIDEST_MASK).stdout) == job.cpus
