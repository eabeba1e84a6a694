# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""These filters convert between lists of CPU numbers and the kernel's notation."""

from __future__ import annotations

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils import cpulist


def parse_cpulist(value: object) -> list[int]:
    """Returns the sorted CPU numbers of a CPU list such as "0-3,8"."""
    try:
        return sorted(cpulist.parse(value))
    except ValueError as error:
        raise AnsibleFilterError(str(error)) from None


def format_cpulist(value: object) -> str:
    """Returns CPU numbers in the kernel's notation, such as "0-3,8"."""
    return cpulist.render(parse_cpulist(value))


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], object]]:
        return {"parse_cpulist": parse_cpulist, "format_cpulist": format_cpulist}
