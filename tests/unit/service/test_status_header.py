"""The header of `corepin status` mentions oversubscription only where there is some."""

import pytest

from plugins.module_utils.cli import status
from plugins.module_utils.service.publish import snapshot


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, []),
        ({"whole_cores": True}, ["Each core counts as 1 slot CPU."]),
        ({"oversubscription": 4}, ["The node is oversubscribed: each hardware thread counts as 4 slot CPUs."]),
        ({"unit_sizes": {"4": [15]}}, ["On CPU 15, each hardware thread counts as 4 slot CPUs."]),
    ],
)
def test_the_header_says_what_a_slot_cpu_is(simulate, policy, expected):
    node = simulate(**policy)
    node.start()
    lines = list(status.describe(snapshot.of(node.registry)))
    assert lines[0].endswith("slot CPUs are free. Jobs run on CPUs 0-15.")
    assert lines[1 : lines.index("")] == expected
