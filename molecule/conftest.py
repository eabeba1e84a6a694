"""Fixtures for all scenarios. The helpers behind them are in lab/."""

import pytest

from lab.pool import Pool


@pytest.fixture(scope="session")
def lab_pool():
    """The pool, for fixtures that outlast one test. It starts with no jobs."""
    pool = Pool()
    pool.clear()
    return pool


@pytest.fixture
def pool(lab_pool):
    """The pool, which loses its jobs after the test."""
    yield lab_pool
    lab_pool.clear()
