import pytest

from plugins.module_utils.topology.cpuset import allowed_cpus
from tests.machines import write_files

V2 = "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0"
V1 = "cgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0\ncgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0"

LAYOUTS = {
    "v2": {
        "proc/mounts": V2,
        "proc/7/cgroup": "0::/a:b/c",
        "sys/fs/cgroup/cpuset.cpus.effective": "0-15",
        "sys/fs/cgroup/a:b/c/cpuset.cpus": "0-7",
        "sys/fs/cgroup/a:b/c/cpuset.cpus.effective": "2-3",
    },
    "v2, inherited": {
        "proc/mounts": V2,
        "proc/7/cgroup": "0::/system.slice/condor.service/leaf",
        "sys/fs/cgroup/cpuset.cpus.effective": "0-15",
        "sys/fs/cgroup/system.slice/cpuset.cpus.effective": "2-3",
    },
    "v2, at the top of a namespace": {
        "proc/mounts": V2,
        "proc/7/cgroup": "0::/",
        "sys/fs/cgroup/cpuset.cpus.effective": "2-3",
    },
    "v2, mounted elsewhere": {
        "proc/mounts": r"none /my\040groups cgroup2 rw 0 0",
        "proc/7/cpuset": "/a",
        "my groups/a/cpuset.cpus.effective": "2-3",
    },
    "v1 beside v2": {
        "proc/mounts": V1,
        "proc/7/cgroup": "3:cpu,cpuacct:/b\n2:cpuset:/a\n0::/b",
        "sys/fs/cgroup/cpuset/a/cpuset.cpus": "0-7",
        "sys/fs/cgroup/cpuset/a/cpuset.effective_cpus": "2-3",
        "sys/fs/cgroup/cpuset/b/cpuset.effective_cpus": "9",
    },
    "v1, a container's subtree": {
        "proc/mounts": V1,
        "proc/self/mountinfo": "39 36 0:35 /docker/1f /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset",
        "proc/7/cgroup": "2:cpuset:/docker/1f/a",
        "sys/fs/cgroup/cpuset/cpuset.effective_cpus": "0-7",
        "sys/fs/cgroup/cpuset/a/cpuset.effective_cpus": "2-3",
    },
    "v1, shared and without prefixes": {
        "proc/mounts": "none /dev/cpuset cgroup rw,cpu,cpuset,noprefix 0 0",
        "proc/7/cgroup": "1:cpu,cpuset:/a",
        "dev/cpuset/a/cpus": "2-3",
    },
    "a copy without the mount table": {"proc/7/cgroup": "0::/a", "sys/fs/cgroup/a/cpuset.cpus.effective": "2-3"},
}

UNCONFINED = {
    "no controller": {"proc/mounts": V2, "proc/7/cgroup": "0::/a", "sys/fs/cgroup/a/cgroup.procs": 7},
    "the controller is not mounted": {"proc/mounts": V2, "proc/7/cgroup": "2:cpuset:/a\n0::/"},
    "outside the namespace": {
        "proc/mounts": V2,
        "proc/7/cgroup": "0::/../a",
        "sys/fs/cgroup/cpuset.cpus.effective": "2-3",
    },
    "no such process": {"proc/mounts": V2, "proc/self/cgroup": "0::/", "sys/fs/cgroup/cpuset.cpus.effective": "2-3"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_cpuset_is_found(tmp_path, layout):
    write_files(tmp_path, LAYOUTS[layout])
    assert allowed_cpus(str(tmp_path), 7) == {2, 3}


@pytest.mark.parametrize("layout", UNCONFINED)
def test_no_cpuset_applies(tmp_path, layout):
    write_files(tmp_path, {"proc/7/status": "Cpus_allowed_list:\t0-1", **UNCONFINED[layout]})
    assert allowed_cpus(str(tmp_path), 7) is None
