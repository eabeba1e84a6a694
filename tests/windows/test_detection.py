import pytest

from plugins.plugin_utils.windows.options import is_windows

pytestmark = pytest.mark.test_all("Windows")


@pytest.mark.parametrize(
    ("connection", "shell_type", "expected"),
    [
        ("winrm", None, True),
        ("ansible.builtin.psrp", None, True),
        ("ssh", "powershell", True),
        ("ssh", "ansible.builtin.cmd", True),
        ("ssh", "sh", False),
        ("local", None, False),
        (None, None, False),
    ],
)
def test_windows_is_told_from_the_connection(connection, shell_type, expected):
    assert is_windows(connection, shell_type) is expected
