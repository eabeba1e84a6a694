import pytest

from plugins.module_utils.intervals import students_t


@pytest.mark.parametrize(
    ("freedom", "confidence", "in_tables"),
    [(1, 0.95, 12.706), (2, 0.95, 4.303), (2, 0.999, 31.599), (10, 0.99, 3.169), (30, 0.95, 2.042), (1e6, 0.95, 1.96)],
)
def test_students_t_is_that_of_the_tables(freedom, confidence, in_tables):
    assert students_t(freedom, confidence) == pytest.approx(in_tables, abs=0.001)


def test_the_degrees_of_freedom_need_not_be_whole():
    assert students_t(3) < students_t(2.5) < students_t(2) < students_t(1.5) < students_t(1)
