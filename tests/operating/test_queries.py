"""docs/queries.md, run on the demo."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^([^\n?]+)\?[^\n]*(?:\n[^\n]+)*\n\n```sql\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))


def test_each_query_has_its_question():
    assert len(QUERIES) == PAGE.count("```sql")


@pytest.mark.parametrize("question", QUERIES)
def test_query_finds_something_in_the_demo(demo_matter, question):
    rows = demo_matter.query(QUERIES[question])
    assert len(rows)
    assert any(value is not None for value in rows.row(0)[1:])


def test_queries_on_who_held_what_agree_with_a_walk_over_the_items(demo_matter):
    def answer(start):
        return demo_matter.query(next(sql for question, sql in QUERIES.items() if question.startswith(start)))

    holders = defaultdict(set)
    for item, original, custodian in demo_matter.query(
        "select item_id, original_id, custodian from items where depth = 0"
    ).rows():
        holders[original or item].add(custodian)
    assert {item: set(names) for item, _, names in answer("Which custodians held").rows()} == holders
    assert set(answer("What did only one")["item_id"]) == {item for item, names in holders.items() if len(names) == 1}
    assert answer("What must be read")["family_id"].n_unique() == sum("Cole" in names for names in holders.values())
    names = {path.rsplit("/")[-1] for path in answer("Where is every copy")["path"]}
    assert names == {"budget.csv", "Copy of budget.csv", "budget final.csv"}


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=["firstin", "duckdb"])
def test_notebook_example_gives_the_unique_emails(demo_matter, code):
    names = {}
    exec(code.replace("firstin-demo", demo_matter.path.as_posix()), names)
    assert names["emails"].equals(demo_matter.query("from uniques where kind = 'email'"))
