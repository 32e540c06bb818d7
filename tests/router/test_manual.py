"""The examples in docs/routing.md do what the page says."""

import json
import re
from pathlib import Path

from tests.router.stores import doc

PAGE = (Path(__file__).parents[2] / "docs" / "routing.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))


def test_first_example_gives_the_answers_shown(cli):
    _, *records, _ = BLOCKS["sh"].splitlines(keepends=True)
    assert cli("route", "store", input="".join(records)).stdout == BLOCKS["jsonl"]


def test_example_configuration_finds_duplicates_within_each_source(folder):
    records = [doc(reference, 1, source=source) for reference, source in zip("abca", "xyyx", strict=True)]
    assert folder.send(*records, config=json.loads(BLOCKS["json"])) == [
        "success",
        "success",
        "duplicate of b",
        "success",
    ]


def test_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(BLOCKS["python"], {})
    assert capsys.readouterr().out == "a success\nb duplicate\n"
