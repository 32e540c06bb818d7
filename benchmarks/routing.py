"""The router against a plain loop, and on a small store against a large one: python -m benchmarks.routing

A quarter of the records repeat a hash. The router is timed as a whole process, from a file to a file. The plain loop
uses the database's own driver and is timed without its start-up, on the first records only, while its table is still
small. Both commit durably: SQLite with a write-ahead log and synchronous=full, PostgreSQL as it is installed.
"""

import argparse
import json
import random
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from hashlib import md5
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.measure import FIRSTIN, Measurement, expect, measure
from benchmarks.table import hardware
from firstin.router.schema import Row, slot_of
from firstin.router.store import Store
from tests.router.postgres import NoPostgres, throwaway_server

RECORDS, PLAIN_RECORDS, PROBE_RECORDS = 1_000_000, 20_000, 300_000
SMALL_STORE, LARGE_STORE = 100_000, 10_000_000
REPEATED_SHARE = 0.25
FLAT = 1.25  # the most that memory may grow and still count as flat

_FILLER = """
    insert into {table}
    select n, n * :step - 2147483648, cast(1000000000000000 + n as text) || '0000000000000000',
        '"archive/custodian-00/folder-00000/document-' || (100000000 + n) || '.pdf"', '', '"archive"', 'null', 0
    from ({numbers}) as numbers
"""
_NUMBERS = {
    "sqlite": "with recursive up(n) as (select :low union all select n + 1 from up where n < :high) select n from up",
    "postgresql": "select generate_series(cast(:low as bigint), cast(:high as bigint)) as n",
}


@dataclass(frozen=True)
class Input:
    file: Path
    count: int
    duplicates: int


def hash_of(content: int) -> str:
    return md5(b"%d" % content).hexdigest()


def write_input(file: Path, count: int, stored: int, is_shuffled: bool) -> Input:
    """Records whose repeats are of the `stored` first hashes, or of earlier records."""
    pick, known = random.Random(1), stored
    with file.open("w") as lines:
        for number in range(count):
            if known and pick.random() < REPEATED_SHARE:
                content = pick.randrange(stored or known)
            else:
                content, known = known, known + 1
            place = int(hash_of(-number)[:12], 16) if is_shuffled else number
            reference = f"share/custodian-{place // 50_000:02}/folder-{place // 100:05}/document-{place:09}.pdf"
            lines.write(f'{{"reference":"{reference}","source":"share","hash":"{hash_of(content)}"}}\n')
    return Input(file, count, count - (known - stored))


def run_router(address: str, table: str, records: Input) -> Measurement:
    answers = records.file.with_name("answers.jsonl")
    redirected = 'exec "$0" route "$1" --table "$2" < "$3" > "$4"'
    run = measure(["sh", "-c", redirected, FIRSTIN, address, table, records.file, answers])
    with answers.open("rb") as lines:
        routes = [b'"route":"duplicate"' in line for line in lines]
    expect("answers and duplicates", (len(routes), sum(routes)), (records.count, records.duplicates))
    return run


def plain_rate(address: str, records: Input, count: int) -> float:
    """Records a second of the loop that one would write first: select, insert, commit, answer."""
    database: Any
    if "://" in address:
        import psycopg

        database, mark = psycopg.connect(address), "%s"
    else:
        database, mark = sqlite3.connect(Path(address) / "plain.sqlite"), "?"
        database.executescript("pragma journal_mode = wal; pragma synchronous = full")
    database.execute("create table plain (hash text, reference text, source text, identifier text)")
    database.execute("create index plain_hash on plain (hash)")
    database.commit()
    select = f"select reference, source, identifier from plain where hash = {mark} limit 1"
    insert = f"insert into plain values ({mark}, {mark}, {mark}, {mark})"
    with closing(database), records.file.open() as lines, records.file.with_name("plain.jsonl").open("w") as answers:
        start = time.perf_counter()
        for line in islice(lines, count):
            record = json.loads(line)
            match = database.execute(select, [record["hash"]]).fetchone()
            database.execute(insert, [record.get(name) for name in ("hash", "reference", "source", "identifier")])
            database.commit()
            verdict = {"route": "duplicate", "DUPLICATE_MATCH": match} if match else {"route": "success"}
            answers.write(json.dumps(record | verdict) + "\n")
        return count / (time.perf_counter() - start)


def fill(address: str, table: str, size: int, known: int) -> None:
    """A store of `size` hashes. Spread through it are the `known` that the input repeats; SQL makes the others."""
    parts = 100
    with closing(Store(address, table)) as store:
        kind = store.connection.dialect.name
        filler = sa.text(_FILLER.format(table=table, numbers=_NUMBERS[kind]))
        # SQLite keeps its indexes in place: built afterwards, their pages would be fuller than any that grew.
        built_later = store.table.indexes if kind == "postgresql" else set()
        with store.transaction():
            for index in built_later:
                index.drop(store.connection)
            for part in range(parts):
                first, contents = size * part // parts + 1, range(known * part // parts, known * (part + 1) // parts)
                rows = [
                    Row(id_, slot_of(hash_), hash_, f'"known/{id_:09}"', "", '"archive"', "null", 0)
                    for id_, hash_ in enumerate(map(hash_of, contents), first)
                ]
                store.write([], rows)
                low, high = first + len(rows), size * (part + 1) // parts
                if low <= high:
                    store.connection.execute(filler, {"low": low, "high": high, "step": (2**32 - 1) // size})
            for index in built_later:
                index.create(store.connection)
            expect("stored hashes", store.last_id(), size)
        if kind == "postgresql":
            store.connection.exec_driver_sql("checkpoint")


def compare(name: str, address: str, folder: Path, options: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    def scaled(count: int) -> int:
        return max(100, round(count * options.scale))

    def figures(run: Measurement, records: Input) -> tuple[str, str]:
        return f"{records.count / run.seconds:,.0f}", f"{run.peak_bytes / 1e6:,.0f} MB"

    def judged(ratio: float, target: str, is_met: bool) -> tuple[str, str, str]:
        return f"{ratio:.2f}×", target, "yes" if is_met else "**no**"

    records = write_input(folder / "records.jsonl", scaled(RECORDS), 0, options.shuffled)
    run = run_router(address, "fresh", records)
    plain = plain_rate(address, records, scaled(PLAIN_RECORDS))
    ratio = records.count / run.seconds / plain
    yield name, f"plain loop, on the first {scaled(PLAIN_RECORDS):,} records", f"{plain:,.0f}", "", "", "", ""
    case = f"{records.count:,} records, empty store"
    yield name, case, *figures(run, records), *judged(ratio, "at least 5× the plain loop's rate", ratio >= 5)

    known = scaled(SMALL_STORE)
    probe = write_input(folder / "probe.jsonl", scaled(PROBE_RECORDS), known, options.shuffled)
    runs = []
    for table, size in (("small", known), ("large", scaled(LARGE_STORE))):
        fill(address, table, size, known)
        runs.append(run_router(address, table, probe))
    small, large = runs
    ratio = small.seconds / large.seconds
    yield name, f"{probe.count:,} records, {known:,} stored", *figures(small, probe), "", "", ""
    case = f"{probe.count:,} records, {scaled(LARGE_STORE):,} stored"
    yield name, case, *figures(large, probe), *judged(ratio, "at least 0.5× the small store's rate", ratio >= 0.5)

    growth = max(run.peak_bytes, large.peak_bytes) / small.peak_bytes
    case = "peak memory of the long run or the large store"
    yield name, case, "", "", *judged(growth, f"within {FLAT}× the small store's", growth <= FLAT)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.routing", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="multiply every size by F")
    parser.add_argument("--shuffled", action="store_true", help="references in no order, not folder by folder")
    parser.add_argument("--only", choices=("sqlite", "postgresql"), help="one database")
    options = parser.parse_args()
    print(f"{hardware()}. References arrive {'in no order' if options.shuffled else 'folder by folder'}.\n")
    headings = ("Database", "Case", "Records a second", "Peak memory", "Ratio", "Target", "Met")
    print_row(*headings)
    print_row(*["---"] * len(headings))
    with tempfile.TemporaryDirectory(prefix="firstin-routing-") as name:
        folder = Path(name)
        if options.only != "postgresql":
            for row in compare("SQLite", str(folder / "store"), folder, options):
                print_row(*row)
        if options.only != "sqlite":
            try:
                with throwaway_server() as server:
                    for row in compare("PostgreSQL", server.url, folder, options):
                        print_row(*row)
            except NoPostgres as reason:
                print_row("PostgreSQL", f"skipped: {reason}", "", "", "", "", "not measured")


if __name__ == "__main__":
    main()
