# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""This filter turns a CPU topology and options into HTCondor settings. plan.yml documents it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.plan import planner
from ..module_utils.plan.errors import PlanError
from ..module_utils.plan.options import Options
from ..module_utils.topology.model import Topology


def plan(facts: Mapping[str, Any], /, **options: object) -> dict[str, Any]:
    """Returns the settings, job CPUs and warnings that the planner gives for a `cpu_topology` fact."""
    try:
        topology = Topology.from_facts(facts)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise AnsibleFilterError(f"the input is not a cpu_topology fact: {error!r}") from None
    for name, groups in {"socket_cpus": topology.sockets, "core_cpus": topology.cores}.items():
        if not topology.online or not all(groups) or not topology.online <= frozenset().union(*groups):
            raise AnsibleFilterError(f"the input's online_cpus are empty, or its {name} do not hold them all")
    try:
        planned = planner.plan(topology, Options.read(options))
    except PlanError as error:
        raise AnsibleFilterError(str(error)) from None
    return {"settings": planned.settings, "job_cpus": sorted(planned.capacity.cpus), "warnings": planned.warnings}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"plan": plan}
