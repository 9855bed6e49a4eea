"""What makes a run fail. A missed target does not."""


class BenchmarkError(Exception):
    """The figures would mean nothing: an engine failed, answers disagree, or an input is missing."""
