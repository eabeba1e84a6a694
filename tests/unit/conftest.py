import pytest

from tests.simulated_node import SimulatedNode


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    return lambda **options: SimulatedNode(tmp_path, monkeypatch, **options)
