"""Ranking and publishing a large matter, and adding a little to it."""

from benchmarks.bench import Bench, Input, copy_matter
from benchmarks.generate import Counts
from benchmarks.generate.files import write_files
from benchmarks.large_matter import large_matter
from benchmarks.measure import FIRSTIN, Contender, Measurement, expect
from benchmarks.product import counts_in, expect_counts, python
from benchmarks.table import GB, Comparison

_PLAIN_COPY = """
import os, sys, duckdb
os.chdir(sys.argv[1])
duckdb.execute('''
    attach 'matter.duckdb' as published (read_only);
    attach 'copy.duckdb' as plain (storage_version 'v1.0.0');
    copy from database published to plain;
    detach plain;
''')
"""


def publish(bench: Bench, items: int) -> list[Comparison]:
    matter = large_matter(bench, items)
    copy = matter.path / "copy.duckdb"
    plain = Contender(
        "DuckDB's copy of the tables",
        python(_PLAIN_COPY, matter.path),
        lambda: copy.unlink(missing_ok=True),
        lambda _: copy.unlink(),
    )
    size, ours = f"{matter.counts.items:,} items", _publishing(bench, matter)
    return [Comparison("Rank and publish", size, ours, plain, within=3, under_bytes=2 * GB, reads=[matter.path])]


def publish_tenfold(bench: Bench, items: int) -> list[Comparison]:
    [tenfold] = publish(bench, items)
    tenth = _publishing(bench, large_matter(bench, items // 10))
    label = "a tenth of the items"
    return [tenfold, Comparison(tenfold.label, tenfold.size, tenfold.ours, tenth, within=12, peer_label=label)]


def add_to_large(bench: Bench, items: int) -> list[Comparison]:
    """Most of the large matter's evidence does not exist, so a right answer shows that it was not read again."""
    matter, count, copy = large_matter(bench, items), bench.scaled(10_000), bench.scratch("copy")
    files = bench.input(f"late-{count}", lambda root: write_files(root, bench.seed + 1, count, "small"))

    def check(_: Measurement) -> None:
        found = Counts(*(after - before for after, before in zip(counts_in(copy), matter.counts, strict=True)))
        expect("the counts added", found, files.counts)

    command = [FIRSTIN, "add", str(copy), str(files.path), "--custodian-per-folder", "--collection", "late delivery"]
    ours = Contender(f"add to {matter.path.name}", command, lambda: copy_matter(matter.path, copy), check)
    size = f"{files.counts.items:,} items to {matter.counts.items:,}"
    peer, reads = _publishing(bench, matter), [matter.path, files.path]
    return [Comparison("Add to a large matter", size, ours, peer, peer_label="publishing alone", reads=reads)]


def _publishing(bench: Bench, matter: Input) -> Contender:
    copy = bench.scratch(matter.path.name)

    def before() -> None:
        copy_matter(matter.path, copy)
        (copy / "matter.duckdb").unlink()

    return Contender("firstin run", [FIRSTIN, "run", copy], before, lambda _: expect_counts(copy, matter.counts))
