"""firstin as a contender, with the checks that keep a fast wrong run from passing."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.bench import Bench, Input, discard, note_of
from benchmarks.generate import Counts
from benchmarks.measure import FIRSTIN, Command, Contender, Failed, Measurement, expect, measure

_COUNTS = """
select
    count(*) filter (parent_id is null),
    count(*) filter (parent_id is null and not is_duplicate),
    count(*) filter (parent_id is null and is_custodian_duplicate),
    count(*) filter (status = 'ok')
from items
"""


def ask(matter: Path, sql: str, *values: object) -> list[tuple[Any, ...]]:
    with duckdb.connect(matter / "matter.duckdb", read_only=True) as database:
        return database.execute(sql, values).fetchall()


def counts_in(matter: Path) -> Counts:
    return Counts(*ask(matter, _COUNTS)[0])


def expect_counts(matter: Path, counts: Counts) -> None:
    expect(f"the counts of {matter.name}", counts_in(matter), counts)


def expect_text(run: Measurement, *texts: str) -> None:
    for text in texts:
        if text not in run.stdout:
            raise Failed(f"{text!r} is not in the output: {run.stdout[:300]}")


def python(code: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-c", code, *arguments]


def add_command(matter: Path, source: Input) -> Command:
    return [FIRSTIN, "add", matter, source.path, "--custodian-per-folder", "--watch"]


def first_load(bench: Bench, source: Input) -> Contender:
    """`firstin add` into a new matter, which is kept for the cases that need a loaded one."""
    matter = bench.matter(source.path.name)

    def check(_: Measurement) -> None:
        expect_counts(matter, source.counts)
        note_of(matter).write_text("{}")

    return Contender("firstin add", add_command(matter, source), lambda: discard(matter), check)


def other_load(
    name: str,
    command: Command,
    matter: Path,
    counts: Counts,
    *,
    setup: Command | None = None,
    cores: Sequence[int] | None = None,
    env: dict[str, str] | None = None,
) -> Contender:
    """Any command that fills a new matter, after an untimed `setup`."""

    def before() -> None:
        discard(matter)
        if setup:
            measure(setup)

    return Contender(name, command, before, lambda _: expect_counts(matter, counts), cores, env)


def loaded(bench: Bench, source: Input) -> Path:
    matter = bench.matter(source.path.name)
    if not note_of(matter).exists():
        print(f"Loading {matter}", file=sys.stderr)
        first_load(bench, source).once()
    return matter
