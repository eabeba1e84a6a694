"""A job can write anything into its own ad."""

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils.condor.classad import Ad


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.text().filter(lambda text: "\n" not in text), st.integers(0, 10**6))
def test_other_attributes_never_change_a_value(noise, cpus):
    assert Ad(f'Note = "{noise}"\nTotalCpus = 7\nCPUS = {cpus}\nCpusUsage = 3').integer("Cpus") == cpus
