"""The rows that one batch touches, in memory. Each record sees the effects of those before it, and the store
gets their sum."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from firstin.router.model import Record
from firstin.router.schema import Row, key_of, slot_of
from firstin.router.store import Store

_PAGE_ROWS = 10_000
_new_row = tuple.__new__  # half the work of Row(...), once for each record


class WorkingSet:
    def __init__(self, store: Store, records: Sequence[Record]) -> None:
        self._store = store
        self._last_stored_id = self._last_id = store.last_id()
        self._added: dict[int, Row] = {}
        self._dropped: set[int] = set()
        self._slots = {record.hash: slot_of(record.hash) for record in records}

        self.originals: dict[str, tuple[Row, ...]] = {}  # by hash, the first in first
        for row in store.originals(self._slots.values()):
            self.originals[row.hash] = (*self.originals.get(row.hash, ()), row)
        self.held: dict[str, tuple[Row, ...]] = {}  # by reference
        for row in store.rows_of([key_of(record.reference) for record in records]):
            self.held[row.reference] = (*self.held.get(row.reference, ()), row)

        # An original may have millions of duplicates, so they are read only where it is likely to go.
        self._duplicates: defaultdict[int, dict[int, Row]] = defaultdict(dict)
        self._duplicates_read: set[int] = set()
        if self.held:
            self._read_duplicates(
                row
                for record in records
                for row in self.held.get(record.reference, ())
                if row.hash != record.hash or record.action == "delete"
            )

    def add(self, record: Record, original_id: int = 0, id_: int = 0) -> None:
        if not id_:
            id_ = self._last_id = self._last_id + 1
        reference, hash_ = record.reference, record.hash
        key = key_of(reference)
        long_reference = "" if key is reference else reference
        row = self._added[id_] = _new_row(
            Row, (id_, self._slots[hash_], hash_, key, long_reference, record.source, record.identifier, original_id)
        )
        held, originals = self.held, self.originals
        held[reference] = (*held[reference], row) if reference in held else (row,)
        if original_id:
            self._duplicates[original_id][id_] = row
        else:
            originals[hash_] = tuple(sorted((*originals[hash_], row))) if hash_ in originals else (row,)

    def replace(self, original: Row, record: Record) -> None:
        """Give an original the record's details. It keeps its place and its duplicates."""
        self._remove(original)
        self.add(record, id_=original.id)

    def drop(self, rows: Sequence[Row]) -> list[Row]:
        """Remove rows, and return the duplicates that lost their original by it, which are removed too."""
        self._read_duplicates(rows)
        for row in rows:
            self._remove(row)
        orphans = [orphan for row in rows for orphan in self._duplicates.pop(row.id, {}).values()]
        for orphan in orphans:
            self._remove(orphan)
        return orphans

    def drop_with(self, detail: str, value: str) -> list[Row]:
        """`drop` for all rows with this source or identifier, which may be more than fit in memory."""
        orphans: list[Row] = []
        while True:
            self.write()
            rows = self._store.rows_with(detail, value, _PAGE_ROWS)
            orphans += [orphan for orphan in self.drop(rows) if getattr(orphan, detail) != value]
            self._duplicates_read.difference_update(row.id for row in rows)
            if len(rows) < _PAGE_ROWS:
                return orphans

    def write(self) -> None:
        self._store.write(self._dropped, self._added.values())
        self._dropped, self._added = set(), {}

    def _remove(self, row: Row) -> None:
        if self._added.pop(row.id, None) is None:
            self._dropped.add(row.id)
        _leave(self.held, row.reference, row)
        if not row.original_id:
            _leave(self.originals, row.hash, row)
        elif row.original_id in self._duplicates:
            self._duplicates[row.original_id].pop(row.id, None)

    def _read_duplicates(self, rows: Iterable[Row]) -> None:
        ids = {row.id for row in rows if not row.original_id and row.id <= self._last_stored_id}
        if ids := ids - self._duplicates_read:
            self._duplicates_read |= ids
            for row in self._store.duplicates_of(ids):
                if row.id not in self._dropped:
                    self._duplicates[row.original_id][row.id] = row


def _leave(groups: dict[str, tuple[Row, ...]], key: str, row: Row) -> None:
    if others := tuple(other for other in groups.pop(key, ()) if other.id != row.id):
        groups[key] = others
