"""Naming the variables that have changed since the last run."""

from plugins.module_utils.plan import changes
from plugins.module_utils.plan.options import Options


def test_each_is_named_with_its_old_and_new_value_unless_it_only_steers_the_run():
    before = Options.read({"exempt_users": "bob", "oversubscription": 1.5, "reserved_cpus": "0-1", "restart": "drain"})
    now = Options.read({"exempt_users": ["bob", "al"], "on_pin_failure": "Refuse", "reserved_cpus": [0, 1]})

    assert changes.since(f"A = 1\n{changes.comment(before)}", now) == [
        "execute_node_oversubscription: 1.5 -> unset",
        "execute_node_exempt_users: bob -> al,bob",
        "execute_node_on_pin_failure: run -> refuse",
    ]
    assert changes.since("A = 1\n", now) == []
