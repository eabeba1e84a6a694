"""Fixtures for all scenarios. The helpers behind them are in lab/."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.baseline import Baseline
from lab.pool import Pool


def pytest_collection_modifyitems(items):
    """With SHUFFLE set to any word, the tests run in an order that follows from that word."""
    if seed := os.environ.get("SHUFFLE"):
        random.Random(seed).shuffle(items)


@pytest.fixture(scope="session")
def lab_pool():
    """The pool, for tests that start no job and change nothing."""
    pool = Pool()
    pool.clear()
    return pool


@pytest.fixture(scope="session")
def baselines(lab_pool):
    return [Baseline(lab_pool, host) for host in lab_pool.hosts.values()]


@pytest.fixture
def pool(lab_pool, baselines):
    """The pool as one run with no variables leaves it. The test may change it at will."""
    yield lab_pool
    try:
        lab_pool.clear()
    finally:
        with ThreadPoolExecutor() as threads:
            list(threads.map(Baseline.restore, baselines))
