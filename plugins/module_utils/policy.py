"""What the plan tells the pinning service, and its stored form."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields

FORMAT = 1


@dataclass(frozen=True)
class Policy:
    # Jobs get the online CPUs but these, so the service follows CPUs that come and go.
    excluded_cpus: list[int] = field(default_factory=list)
    oversubscription: int = 1
    whole_cores: bool = False
    slot_cpus: dict[str, list[int]] = field(default_factory=dict)  # by id, for slots that have CPUs of their own
    # The units that hold another number of shares than `oversubscription`, under that number.
    unit_sizes: dict[str, list[int]] = field(default_factory=dict)
    whole_slots: list[str] = field(default_factory=list)  # the ids of those whose job gets every CPU
    confine: str = "cpus"
    fill: str = "pack"  # the only way before this was stored
    lend_cpus: str = "none"
    usage_is_policed: bool = False  # the site's policy acts on CpusUsage, so no loan may take a job past its size
    cpu_quota: bool = False
    memory_binding: str = "local"
    make_room: bool = False
    adopt: bool = False
    exempt_users: list[str] = field(default_factory=list)
    allow_opt_out: bool = False
    push_counts: bool = False
    wrapper_patience_ms: int = 2500  # How long a job waits for the service. Only an emulated machine needs more.
    metrics_dir: str = ""
    # From HTCondor's configuration.
    config_file: str = ""  # ours
    execute_dirs: list[str] = field(default_factory=list)
    thread_variables: list[str] = field(default_factory=list)
    startd_address_file: str = ""
    gpu_addresses: dict[str, str] = field(default_factory=dict)  # PCI, by HTCondor's id
    condor_bin: str = "/usr/bin"
    expects_cpusets: bool = False  # the last run found nothing that would keep jobs from getting cpusets
    # Set in a holdover, which lapses with this startd.
    startd_pid: int | None = None

    def sizes(self) -> dict[int, int]:
        return {unit: int(size) for size, units in self.unit_sizes.items() for unit in units}

    def dumps(self) -> str:
        entries = {"format": FORMAT, **asdict(self)}
        return "{\n" + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in entries.items()) + "\n}\n"

    @classmethod
    def loads(cls, text: str) -> Policy:
        stored = json.loads(text)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f"not a policy of format {FORMAT}")
        policy = cls(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})
        for name, default in vars(cls()).items():
            if default is not None and type(getattr(policy, name)) is not type(default):
                raise ValueError(f"{name} is {getattr(policy, name)!r}")
        return policy
