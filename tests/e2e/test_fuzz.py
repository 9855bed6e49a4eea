"""A short run of the differential fuzzer."""

from fuzz import fuzz


def test_reflections_and_layouts_change_no_answer(seed):
    assert fuzz(3250, seed) == []
