"""Naming the variables that have changed since the last run."""

from plugins.module_utils.plan import changes
from plugins.module_utils.plan.options import Options


def test_each_is_named_with_its_old_and_new_value_unless_it_only_steers_the_run():
    before = Options.read({"exempt_users": "bob", "oversubscription": 1.5, "reserved_cpus": "0-1", "restart": "drain"})
    now = Options.read({"exempt_users": ["bob", "al"], "on_pin_failure": "Refuse", "reserved_cpus": [0, 1]})

    assert changes.since(f"A = 1\n{changes.comment(before)}", now) == [
        "execute_node_oversubscription: 1.5 -> unset (the default)",
        "execute_node_exempt_users: bob -> al,bob",
        "execute_node_on_pin_failure: run -> refuse",
    ]
    assert changes.since("A = 1\n", now) == []


def test_a_default_that_an_upgrade_changes_is_named_unless_the_admin_has_chosen():
    of_0_3_0 = '# corepin variables: {"fill": "pack"}\n'

    assert changes.since(of_0_3_0, Options.read({"fill": "pack"})) == [
        "execute_node_lend_cpus: none -> gpu_jobs (the default)",
        "execute_node_make_room: false -> true (the default)",
    ]
    assert changes.since(of_0_3_0, Options.read({"fill": "pack", "lend_cpus": "none", "make_room": False})) == []


def test_a_later_release_learns_our_version_and_defaults_from_the_file():
    text = changes.comment(Options()).replace('"fill": "balance"', '"fill": "pack"')

    assert changes.since(text, Options()) == ["execute_node_fill: pack -> balance (the default)"]
    assert changes.version_in(text) == changes.VERSION


def test_a_default_that_follows_another_variable_is_named_too():
    assert changes.since(changes.comment(Options()), Options.read({"cpu_quota": True})) == [
        "execute_node_lend_cpus: gpu_jobs -> none (the default)",
        "execute_node_cpu_quota: false -> true",
    ]
