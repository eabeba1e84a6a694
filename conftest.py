"""Divides the tests between `make test` and `make test-all`.

A test with the mark `test_all("why")` is left out where TESTS is "core", and only such tests run where it is "rest".
Without TESTS, all tests run.
"""

import os
from collections import Counter


def pytest_collection_modifyitems(config, items):
    part = os.environ.get("TESTS")
    if part not in ("core", "rest"):
        return
    marks = {item: item.get_closest_marker("test_all") for item in items}
    left_out = [item for item in items if bool(marks[item]) == (part == "core")]
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)
    if part == "core" and (results := os.environ.get("TEST_RESULTS")):
        reasons = Counter(marks[item].args[0] for item in left_out)
        with open(results, "a") as file:
            file.writelines(f"{count}\t{reason}\n" for reason, count in reasons.items())
