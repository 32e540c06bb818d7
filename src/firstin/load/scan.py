"""Listing sources: their walks are shared out, and what they find is put in order."""

import re
import zlib
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future

import pyarrow as pa

from firstin.folder import Folder
from firstin.ledger.manifest import Source
from firstin.ledger.schema import SCAN
from firstin.load.walk import Walk
from firstin.load.workers import Workers
from firstin.progress import Progress


class Scan:
    """Workers that are at hand begin at once. Without them, the sources are walked when a listing is first wanted."""

    def __init__(self, sources: Sequence[Source], folder: Folder, workers: Workers | None = None) -> None:
        self._workers = workers if workers and workers.are_at_hand else None
        self._walks: deque[tuple[Walk, Future[tuple[pa.Table, Walk]] | None]] = deque()
        self._found: dict[int, list[pa.Table]] = {source.source_id: [] for source in sources}
        self._errors: dict[int, OSError] = {}
        for source in sources:
            self._begin(Walk.of(source, folder))

    def listing(self, source: Source, progress: Progress) -> pa.Table:
        """All that is in the source, by path. Raises OSError if the source itself cannot be listed."""
        while self._walks:
            progress.advance(self._collect(*self._walks.popleft()))
        found = self._found.pop(source.source_id)
        if source.source_id in self._errors:
            raise self._errors[source.source_id]
        # Bytes of UTF-8 sort as their code points do.
        return _with_companions(_with_distinct_places(pa.concat_tables(found).sort_by("path")))

    def _begin(self, walk: Walk) -> None:
        future = None
        if self._workers and walk.source.kind == "folder":
            try:
                future = self._workers.submit(walk.stretch)
            except self._workers.deaths:
                self._do_without_workers()
        self._walks.append((walk, future))

    def _collect(self, walk: Walk, future: Future[tuple[pa.Table, Walk]] | None) -> int:
        try:
            rows, rest = future.result() if future and self._workers else walk.stretch()
        except OSError as error:
            self._errors[walk.source.source_id] = error
            return 0
        except Workers.deaths:
            self._do_without_workers()
            return self._collect(walk, None)
        self._found[walk.source.source_id].append(rows)
        for share in rest.divided(max(1, 2 * self._workers.count - len(self._walks)) if self._workers else 1):
            self._begin(share)
        return len(rows)

    def _do_without_workers(self) -> None:
        """One has died. Whatever they had been given is walked here."""
        assert self._workers
        self._workers.restart()
        self._workers = None


def scan(source: Source, folder: Folder, progress: Progress) -> pa.Table:
    """One source's listing."""
    return Scan([source], folder).listing(source, progress)


def _with_distinct_places(table: pa.Table) -> pa.Table:
    """Should new/ and cur/ both hold a message of one name, the second is known by its whole path."""
    places = table["place"]
    if len(places.drop_null().unique()) == len(places) - places.null_count:
        return table
    seen: set[bytes | None] = set()
    distinct = []
    for place, path in zip(places.to_pylist(), table["path"].to_pylist(), strict=True):
        distinct.append(path if place and place in seen else place)
        seen.add(place)
    return table.set_column(SCAN.get_field_index("place"), "place", pa.array(distinct, pa.binary()))


def _with_companions(table: pa.Table) -> pa.Table:
    """Hand `Attachments/N/PART/NAME` to `Messages/N.partial.emlx`, as part of which it is read."""
    import pyarrow.compute as pc

    if not pc.any(pc.ends_with(table["path"], ".partial.emlx")).as_py():
        return table
    rows = {row["path"]: row for row in table.to_pylist()}
    for path, row in list(rows.items()):
        found = re.fullmatch(rb"(.*/)?Attachments/([^/]+)/[^/]+/[^/]+", path, re.DOTALL)
        message = found and rows.get(b"%bMessages/%b.partial.emlx" % (found[1] or b"", found[2]))
        if message and not message["problem"] and not row["problem"]:
            message["companions"] = [*(message["companions"] or []), path]
            message["ctime_ns"] ^= zlib.crc32(repr(rows.pop(path)).encode())  # a change to it changes the message
    return pa.Table.from_pylist(list(rows.values()), SCAN)
