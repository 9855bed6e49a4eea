"""Checks that random queries on random lakes give the same answer with reflections and layouts as without.

    python tests/e2e/fuzz.py 200000 --seed 7

Each mismatch is printed as a script that reproduces it in an empty lake, under MIRRORLAKE_STRICT=1 and TZ=UTC.
The right answer is that of the same script without its ALTER and OPTIMIZE statements and its LAYOUT clauses.
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice
from multiprocessing import get_context

from fuzzer.expressions import FEATURES
from fuzzer.trial import run_trial

QUERIES_PER_TRIAL = 250
MOST_MISMATCHES = 10
SHARES = ("rewritten", "starflake", "skipped", "invalid")


def fuzz(queries, seed, features=tuple(FEATURES)):
    """Compares at least that many queries, prints what it finds, and returns the reasons to fail."""
    outcomes, mismatches = Counter(), 0
    seeds = (f"{seed}/{number}" for number in count())
    trial = partial(run_trial, count=QUERIES_PER_TRIAL, features=features)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn")) as pool:
        while (left := queries - outcomes["compared"]) > 0 and mismatches < MOST_MISMATCHES:
            for counted, script in pool.map(trial, islice(seeds, min(left // QUERIES_PER_TRIAL + 1, 40))):
                outcomes += counted
                if script:
                    mismatches += 1
                    print(script, end="\n\n", flush=True)
            if outcomes["invalid"] > outcomes["compared"]:
                break
    share = {name: outcomes[name] / max(outcomes["compared"], 1) for name in SHARES}
    print(
        f"Seed {seed}: {outcomes['compared']:,} queries compared, {share['rewritten']:.1%} rewritten,"
        f" {share['starflake']:.1%} by starflake, {outcomes['skipped']:,} ({share['skipped']:.1%}) skipped blocks"
        f" through a layout, {mismatches} mismatches. Another {outcomes['invalid']:,} fail without reflections."
    )
    failures = {
        "answers differ": mismatches > 0,
        "no more than half of the queries were rewritten": share["rewritten"] <= 0.5,
        "hardly any query skipped blocks through a layout": "layouts" in features and share["skipped"] < 0.05,
        "too many queries fail without reflections": share["invalid"] > 0.05,
    }
    return [reason for reason, failed in failures.items() if failed]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("queries", type=int, help="how many to compare")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", nargs="+", default=[], choices=FEATURES, help="features to leave out")
    arguments = parser.parse_args()
    features = tuple(feature for feature in FEATURES if feature not in arguments.without)
    sys.exit("; ".join(fuzz(arguments.queries, arguments.seed, features)) or None)


if __name__ == "__main__":
    main()
