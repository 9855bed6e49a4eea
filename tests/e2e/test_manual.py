"""The README and docs/: their examples run, and their links lead somewhere.

tests/interop/test_the_manual.py runs the pages that need a server.
"""

import re

import duckdb
import pytest
from manual import FENCED, PAGES, ROOT, blocks, examples, follow, needs_servers


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page) and not needs_servers(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    follow(page, tmp_path)


def test_no_sql_hides_under_another_fence():
    for page in PAGES:
        for language, text in blocks(page):
            assert language in ("sql", "text") or not re.match(r"\s*(--|[A-Z]{3,}\s)", text), f"{page.name}: {text}"


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_each_page():
    assert set(re.findall(r"^\| \[.+?\]\(docs/(.+?)\)", prose(PAGES[0]), re.MULTILINE)) == {
        page.name for page in PAGES[1:]
    }


def test_the_reference_has_our_settings_and_real_tables(lake):
    listed = re.findall(r"^\| `([\w.]+)` \|", prose(ROOT / "docs/sql.md"), re.MULTILINE)
    tables = {name for name in listed if name.startswith("sys.")}
    settings = "SELECT name FROM duckdb_settings()"
    added = set(lake.run(settings).rows) - set(duckdb.sql(settings).fetchall())
    assert {name for (name,) in added} == set(listed) - tables
    lake.run(*(f"FROM {table}" for table in tables))
