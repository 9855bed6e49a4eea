"""A seeded differential fuzzer of the rewriter. `fuzz.py` runs it."""
