"""A short run of the rewriter's fuzzer."""

from fuzz import fuzz


def test_reflections_change_no_answer(seed):
    assert fuzz(4000, seed) == []
