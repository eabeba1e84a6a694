"""The variables that are checked before a run changes any node."""

import pytest

from plugins.plugin_utils import run_variables


@pytest.mark.parametrize("value", [0.5, "1.5", -1, "many"])
def test_a_count_that_the_role_defrag_would_refuse_later_is_refused_first(value):
    with pytest.raises(ValueError, match=f"defrag_max_draining = {value}: write a whole number from 0 to"):
        run_variables.check({"defrag_max_draining": value}.get)


def test_a_rate_may_be_a_fraction_but_not_negative():
    run_variables.check({"defrag_machines_per_hour": 0.5, "defrag_hold": "600", "defrag_interval": 60.0}.get)

    with pytest.raises(ValueError, match=r"defrag_machines_per_hour = -0\.5: write a number from 0 to"):
        run_variables.check({"defrag_machines_per_hour": -0.5}.get)
