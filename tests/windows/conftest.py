import pytest

from tests.windows.node import Node


@pytest.fixture(scope="package")
def running_node(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("windows"))
    with node.host:
        yield node


@pytest.fixture
def node(running_node):
    running_node.reset()
    return running_node
