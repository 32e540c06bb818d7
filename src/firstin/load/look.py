"""Looking at sources: which of their files must be read, and which have gone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from firstin.ledger.manifest import Source
from firstin.ledger.schema import SCAN
from firstin.ledger.store import Ledger
from firstin.load.scan import Scan
from firstin.load.walk import UNLISTED
from firstin.progress import Progress, say

if TYPE_CHECKING:
    from firstin.ledger.views import Connection

# More files than this, and over half of all, vanished or changed: more likely another drive than a busy day.
_MOST_CHANGES = 100

CHANGES = pa.schema(
    [
        ("source_id", pa.int32()),
        ("file_id", pa.int64()),  # null for a file that is new
        ("read_in", pa.int64()),
        ("known_problem", pa.string()),
        ("is_same_stamp", pa.bool_()),
        ("change", pa.string()),  # new, changed, returned, unsure, moved or vanished
        *SCAN,
    ]
)


@dataclass
class Look:
    changes: pa.Table = field(default_factory=CHANGES.empty_table)  # in load order
    files_seen: int = 0
    unlisted: int = 0  # errors of the scan itself
    refusals: dict[int, str] = field(default_factory=dict)  # by source


def look_at(
    ledger: Ledger, scan: Scan, sources: list[Source], rehash_only: list[Source], rehash: bool, accept: bool
) -> Look:
    look, listings = Look(), {}
    with Progress("Scanning", None, " files") as progress:
        for source in [*sources, *rehash_only]:
            try:
                listing = scan.listing(source, progress)
                source.is_known_gone = False
            except OSError as error:
                if source in rehash_only:
                    continue
                if source.is_new or not (accept or source.is_known_gone):
                    look.refusals[source.source_id] = _refusal(ledger, source, f"cannot be read ({error.strerror})")
                    continue
                say(f"{_named(ledger, source)} is not there, and its items count as missing until it is back.")
                listing, source.is_known_gone = SCAN.empty_table(), True
            if source not in rehash_only:
                look.files_seen += len(listing)
                look.unlisted += pc.sum(pc.match_substring(listing["problem"], '"severity": "error"')).as_py() or 0
            listings[source.source_id] = listing.append_column(
                "source_id", pa.repeat(pa.scalar(source.source_id, pa.int32()), len(listing))
            )
    if listings:
        scanned = pa.concat_tables(listings.values())
        if all(source.is_new for source in sources) and not rehash_only:
            look.changes = _all_new(scanned)
        else:
            _compare(ledger, look, scanned, listings, {source.source_id for source in sources}, rehash, accept)
    return look


def show_scan(connection: "Connection", scanned: pa.Table) -> None:
    """Define `scanned`, and `unlisted` for the folders that the scan could not see into."""
    from firstin.ledger.views import sql_text

    connection.register("scanned", scanned)
    connection.execute(f"create temp table unlisted as {sql_text('unlisted', __package__)}", {"reason": UNLISTED})


def _all_new(scanned: pa.Table) -> pa.Table:
    scanned = scanned.append_column("change", pa.repeat("new", len(scanned)))
    return pa.concat_tables([CHANGES.empty_table(), scanned], promote_options="default")


def _compare(
    ledger: Ledger,
    look: Look,
    scanned: pa.Table,
    listings: dict[int, pa.Table],
    in_full: set[int],
    rehash: bool,
    accept: bool,
) -> None:
    from firstin.ledger.views import connect, show_steps, sql_text

    with connect(ledger, ("files", "items", "containers") if rehash else ("files",)) as connection:
        looks = {"source_id": list(listings), "is_full_look": [one in in_full for one in listings]}
        connection.register("looks", pa.table({**looks, "look_order": range(len(listings))}))
        show_scan(connection, scanned)
        if rehash:
            show_steps(connection, "current_containers", "outdated_items")
        else:
            connection.execute("create temp table outdated_items (file_id bigint)")
        found = connection.sql(sql_text("changes", __package__))
        changes = found.to_arrow_table().select(CHANGES.names).cast(CHANGES)
        held = "select source_id, count(*) from ledger_files where not is_missing group by all"
        known: dict[int, int] = dict(connection.execute(held).fetchall())
    lost = Counter(changes.filter(pc.field("change").isin(["vanished", "changed"]))["source_id"].to_pylist())
    for source_id, count in () if accept else lost.items():
        source = ledger.manifest.source(source_id)
        if source.kind != "strays" and not len(listings[source_id]):
            look.refusals[source_id] = _refusal(ledger, source, "is empty")
        elif count > max(_MOST_CHANGES, known[source_id] / 2):
            cause = f"is not as it was: {count:,} of its {known[source_id]:,} files have vanished or changed"
            look.refusals[source_id] = _refusal(ledger, source, cause)
    look.changes = changes.filter(~pc.field("source_id").isin(pa.array(look.refusals, pa.int32())))


def _named(ledger: Ledger, source: Source) -> str:
    return f"{ledger.folder.path / source.path} ({source.custodian}, {source.collection})"


def _refusal(ledger: Ledger, source: Source, cause: str) -> str:
    where = _named(ledger, source)
    if source.is_new:
        return f"the source {where} {cause}. Nothing of it was loaded."
    return (
        f"the source {where} {cause}. Nothing of it was changed. Check that the right drive is mounted. If it has "
        "moved, use `firstin relocate`; if this is another delivery, add it under another --collection; if the change "
        "is real, repeat with --accept-changes."
    )
