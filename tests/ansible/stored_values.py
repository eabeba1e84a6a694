"""Has an earlier release store claims and a policy with a value other than the default for every field.

The scripts stored_by_*.py import this with that release on the path, so it imports nothing of the collection.
"""

import tempfile
from dataclasses import fields
from pathlib import Path

CLAIM = {
    **{"starter": 7, "started": 8, "pid": 9, "slot": "slot1_1", "slot_number": 1, "job": "1.0", "user": "alice"},
    **{"origin": "adopted", "count": 3, "count_source": "its machine ad", "memory_mb": 2048, "has_gpus": True},
    **{"placement": "spread", "max_sockets": 2, "movable": True, "is_balanced": True, "inherited": [1, 2, 3, 4]},
    **{"method": "cpuset", "shares": [1, 1, 2], "cpus": [1, 2], "fence": [1, 2, 3], "memory_nodes": [0], "moves": 4},
    **{"cgroups": ["/sys/fs/cgroup/job"], "quota_us": 50000, "memory_must_follow": True, "masks_outdated": True},
    **{"reason": "it has left its mask", "reason_code": "left_its_mask", "starter_mask": [0, 1, 2, 3]},
    **{"in_docker": True, "container": "abc", "has_home": True, "for_history": {"A": "1-2", "B": 0.5, "C": None}},
}
TALLY = {
    **{"began": 1.5, "at": 9.5, "told_at": 5.5, "used_seconds": 6.5, "wanted_seconds": 7.5, "borrowed_seconds": 0.5},
    **{"peak_threads": 3, "peak_memory": 4096, "remote_memory": 1024},
}
POLICY = {
    **{"excluded_cpus": [0], "oversubscription": 2, "whole_cores": True, "slot_cpus": {"1": [1, 2]}},
    **{"unit_sizes": {"1": [2]}, "whole_slots": ["2"], "confine": "numa_node", "fill": "balance", "lend_cpus": "local"},
    **{"usage_is_policed": True, "cpu_quota": True, "memory_binding": "bind", "make_room": True, "adopt": True},
    **{"exempt_users": ["carol"], "allow_opt_out": True, "push_counts": True, "metrics_dir": "/metrics"},
    **{"config_file": "/etc/condor/zz", "execute_dirs": ["/scratch"], "thread_variables": ["OMP_NUM_THREADS"]},
    **{"startd_address_file": "/run/address", "gpu_addresses": {"GPU-1": "0000:3b:00.0"}, "condor_bin": "/opt/bin"},
    **{"expects_cpusets": True, "startd_pid": 77},
}


def filled(record, values):
    """Returns the release's dataclass `record`, with a value other than the default in each of its fields."""
    for field in fields(record):
        default = field.default_factory() if callable(field.default_factory) else field.default
        assert values[field.name] != default, field.name
    return record(**{field.name: values[field.name] for field in fields(record)})


def claim_files(claim_files_class, claims):
    """Returns the text of the file of each claim, and of the file for a move of them all."""
    with tempfile.TemporaryDirectory() as directory:
        store = claim_files_class(directory)
        for claim in claims:
            store.save(claim)
        store.begin_moves(claims)
        return {path.name: path.read_text() for path in Path(directory).iterdir()}


def claims(claim_class, **more):
    """Returns a job with CPUs of its own, one with a shared home and an unpinned one, in the release's own fields.

    No claim has both `shares` and a home, or both CPUs and a `reason_code`. Otherwise the first two have every field.
    """
    values = vars(filled(claim_class, {**CLAIM, **more}))

    def claim(starter, without):
        return claim_class(
            **{name: value for name, value in values.items() if name not in without} | {"starter": starter}
        )

    return [
        claim(7, without=("has_home", "reason_code")),
        claim(17, without=("shares", "reason_code")),
        claim(27, without=("method", "cpus", "shares", "has_home", "fence", "memory_nodes", "cgroups", "quota_us")),
    ]
