"""ORDER BY ... LIMIT on a reflection's sort key reads only the blocks that it needs."""

import pytest


@pytest.fixture(scope="module")
def ranked(shared_pair):
    # Every block of the table spans nearly all scores, so only the reflection's order can save work.
    score = "CASE WHEN i % 1000 > 0 THEN i * 7919 % 1000003 END"
    shared_pair.create("t", f"SELECT i AS id, {score} AS score, i % 3 AS kind FROM range(1000000) r(i)")
    shared_pair.lake.run("ALTER TABLE t CREATE RAW REFLECTION by_score USING DISPLAY (*) LOCALSORT BY (score)")
    return shared_pair


@pytest.mark.parametrize(
    "clauses",
    [
        "ORDER BY score LIMIT 10",
        "ORDER BY score DESC LIMIT 10",
        "ORDER BY score, id DESC LIMIT 10 OFFSET 3000",
        "WHERE kind = 1 ORDER BY score DESC LIMIT 10",
        "WHERE score > 500000 ORDER BY score LIMIT 10",
    ],
)
def test_top_rows_come_from_few_blocks(ranked, clauses):
    job = ranked.check(f"SELECT id, score FROM t {clauses}", uses=["by_score"], ordered=True).job
    assert job["rows_scanned"] <= job["rows_total"] / 10


@pytest.mark.parametrize("order", ["score NULLS FIRST, id", "score DESC NULLS FIRST, id", "kind, score", "-score"])
def test_other_orders_lose_no_row(ranked, order):
    ranked.check(f"SELECT id, score FROM t ORDER BY {order} LIMIT 1005", ordered=True)
