"""Problems that a lab cannot be given. molecule/default/tests/test_telling.py has the others."""

import os
from types import SimpleNamespace

import pytest

from plugins.module_utils.service.publish import health, metrics


@pytest.mark.parametrize(("blocks", "files", "is_full"), [(0, 9, True), (9, 0, True), (9, 9, False)])
def test_a_full_run_directory_is_named(monkeypatch, blocks, files, is_full):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_blocks=9, f_bfree=blocks, f_files=9, f_ffree=files))

    assert any(each.message.startswith("/run is full") for each in health.problems(None, "gone")) == is_full


def test_a_check_that_fails_is_not_good_news(monkeypatch):
    monkeypatch.setattr(health.unit, "stage", lambda: 1 / 0)
    lines = metrics.text(None, health.problems(None)).splitlines()

    assert {"corepin_up 0", "corepin_health 3"} <= set(lines)
