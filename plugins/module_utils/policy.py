"""Defines the policy, which the plan hands to the pinning service, and its stored form."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields

FORMAT = 1


@dataclass(frozen=True)
class Policy:
    """The policy holds the settings of the pinning service. The field names are the keys of policy.json.

    A unit is what the service hands out: a hardware thread or, with `whole_cores`, a core. A share is one slot CPU's
    part of a unit, so a unit holds `oversubscription` shares. A holdover is a policy that keeps the old values for a
    startd that still needs its restart.
    """

    # Jobs get all online CPUs except these, so the service follows CPUs that come and go.
    excluded_cpus: list[int] = field(default_factory=list)
    oversubscription: int = 1
    whole_cores: bool = False
    # This maps the id of each slot that has CPUs of its own to those CPUs.
    slot_cpus: dict[str, list[int]] = field(default_factory=dict)
    # This maps a number of shares to the units that hold that many, where it differs from `oversubscription`.
    unit_sizes: dict[str, list[int]] = field(default_factory=dict)
    # These are the ids of the slots whose job gets all the slot's CPUs.
    whole_slots: list[str] = field(default_factory=list)
    confine: str = "cpus"
    fill: str = "pack"  # Releases that did not store this key always packed.
    lend_cpus: str = "none"
    # If the site's policy acts on CpusUsage, no loan may take a job past its slot's size.
    usage_is_policed: bool = False
    cpu_quota: bool = False
    memory_binding: str = "local"
    make_room: bool = False
    adopt: bool = False
    exempt_users: list[str] = field(default_factory=list)
    allow_opt_out: bool = False
    push_counts: bool = False
    # A job waits this long for the service. Only an emulated machine needs more.
    wrapper_patience_ms: int = 2500
    metrics_dir: str = ""
    # The following fields come from HTCondor's configuration.
    config_file: str = ""  # the path of zz-corepin.conf
    execute_dirs: list[str] = field(default_factory=list)
    thread_variables: list[str] = field(default_factory=list)
    startd_address_file: str = ""
    # This maps HTCondor's id of each GPU to its PCI address.
    gpu_addresses: dict[str, str] = field(default_factory=dict)
    condor_bin: str = "/usr/bin"
    # This is true if the last run found nothing that would keep jobs from getting cpusets.
    expects_cpusets: bool = False
    # Only a holdover sets this field. The holdover stops applying when the startd with this pid ends.
    startd_pid: int | None = None

    def sizes(self) -> dict[int, int]:
        """Maps each unit that `unit_sizes` lists to its number of shares."""
        return {unit: int(size) for size, units in self.unit_sizes.items() for unit in units}

    def dumps(self) -> str:
        """Returns the policy as JSON, with one key on each line."""
        entries = {"format": FORMAT, **asdict(self)}
        return "{\n" + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in entries.items()) + "\n}\n"

    @classmethod
    def loads(cls, text: str) -> Policy:
        """Returns the policy in a JSON text, ignoring unknown keys. Raises ValueError for a wrong format or type."""
        stored = json.loads(text)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f"not a policy of format {FORMAT}")
        policy = cls(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})
        for name, default in vars(cls()).items():
            if default is not None and type(getattr(policy, name)) is not type(default):
                raise ValueError(f"{name} is {getattr(policy, name)!r}")
        return policy
