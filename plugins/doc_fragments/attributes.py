# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Holds the attributes that the modules' documentation shares."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Shows what it changes, with C(--diff).
    support: none
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Runs in check mode, with the same result.
    support: full
  diff_mode:
    description: Shows what it changes, with C(--diff).
    support: N/A
    details: This module only reads.
  idempotent:
    description: A second run changes nothing.
    support: full
"""

    FACTS = r"""
options: {}
attributes:
  facts:
    description: Returns C(ansible_facts), which update the host's facts.
    support: full
"""
