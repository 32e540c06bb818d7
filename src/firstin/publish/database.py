"""Building matter.duckdb from the ledger. A reader of the old file is never in the way, and never sees half."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from firstin import __version__
from firstin.digests import strong_digest
from firstin.errors import FirstinError
from firstin.folder import Folder
from firstin.ledger.store import Ledger
from firstin.ledger.views import Connection, connect, show_ledger, sql_text
from firstin.publish.building import LARGE, broken_checks, build
from firstin.publish.extension import extend, extensible_after
from firstin.query import attach, quoted
from firstin.report import totals

_SMALL_ROW_GROUP = 20_480


class ChecksFailed(FirstinError):
    def __init__(self, broken: dict[str, int]) -> None:
        listed = ", ".join(f"{name}: {rows:,} rows" for name, rows in broken.items())
        super().__init__(
            f"the new tables fail their checks ({listed}). "
            "They were not published, and the last good database stays in place. This is a fault in firstin."
        )
        self.broken = broken  # by check, the number of rows that break it


class Publication(NamedTuple):
    is_new: bool  # it is not if the database already showed the ledger as it is
    totals: dict[str, Any]  # the row of `matter_summary`


def publish(ledger: Ledger) -> Publication:
    folder, manifest = ledger.folder, ledger.committed
    state = (manifest.matter_id, manifest.last_ids.get("edition", 0), *manifest.settings.values(), __version__)
    edition = "-".join(map(str, state))
    total, last_event = _published(folder.database)
    is_current = total.get("edition") == edition  # all but the history, perhaps, as after an export
    if is_current and last_event == manifest.last_ids.get("event"):
        return Publication(False, total)
    draft, last_id = folder.scratch / folder.database.name, manifest.last_ids.get("item", 0)
    is_large = last_id >= LARGE
    is_ours = bool(total) and is_large and _is_as_written(folder)
    with ThreadPoolExecutor(1) as thread, connect(ledger, None) as connection:
        _show_edition(connection, edition)
        after = extensible_after(connection, ledger) if is_ours and not is_current else None
        if is_current or after:
            shutil.copyfile(folder.database, draft)
        _attach_draft(connection, draft, last_id)
        if is_current:
            show_ledger(connection, ledger, tables=("history",))
            connection.execute(f"delete from history; insert into history {sql_text('history')}")
        else:
            _build(connection, ledger, edition, after)
            total = totals(connection)
        connection.execute("checkpoint built; use memory; detach built")  # with no log, this is what writes it
        if is_large and (is_ours or not is_current):
            folder.write(folder.database_digest, _digest(draft))
        placed = thread.submit(_put_in_place, draft, folder)  # the connection is closed while that waits for the disk
    placed.result()
    return Publication(True, total)


def _show_edition(connection: Connection, edition: str) -> None:
    connection.execute("set variable edition = ?", [edition])
    connection.execute("set variable version = ?", [__version__])


def _attach_draft(connection: Connection, draft: Path, last_id: int) -> None:
    # With a later storage version, DuckDB 1.x could not open the file. A draft needs no log, and one sync.
    options = "storage_version 'v1.0.0', recovery_mode 'no_wal_writes'"
    if last_id < LARGE:  # it would all be one row group, for one core to compress and write
        options += f", row_group_size {_SMALL_ROW_GROUP}"
        connection.execute("set force_compression = 'uncompressed'")
    if last_id < _SMALL_ROW_GROUP:  # handing out so little work takes longer than doing it
        connection.execute("set threads = 1")
    connection.execute(f"set fsync_mode = 'none'; attach {quoted(str(draft))} as built ({options}); use built")


def _build(connection: Connection, ledger: Ledger, edition: str, after: int | None) -> None:
    """`after` is the last item of the published database, if that is extended."""
    with connection.cursor() as second:
        second.execute("set enable_progress_bar = false; use built")
        _show_edition(second, edition)
        if after:
            extend(connection, ledger, after)
        else:
            build(connection, second, ledger)
        if broken := broken_checks(connection, second, ledger):
            raise ChecksFailed(broken)


def _put_in_place(draft: Path, folder: Folder) -> None:
    try:
        Path(f"{folder.database}.wal").unlink(missing_ok=True)  # another file's log would make this one unopenable
        folder.put_in_place(draft, folder.database)
    except PermissionError:
        raise FirstinError(
            f"{folder.database} cannot be replaced, most likely because a program has it open. Nothing was lost: "
            "close that program, and `firstin run` publishes the new tables."
        ) from None


def _is_as_written(folder: Folder) -> bool:
    """Whatever a user or a bad disk has done to the database must not pass into the next one."""
    if Path(f"{folder.database}.wal").exists() or not folder.database_digest.exists():
        return False
    return folder.database_digest.read_bytes() == _digest(folder.database)


def _digest(database: Path) -> bytes:
    with database.open("rb") as file:
        return strong_digest(iter(partial(file.read, 1 << 20), b""))


def _published(path: Path) -> tuple[dict[str, Any], int | None]:
    """The database's totals and its last event, if it can be read."""
    if not path.exists():
        return {}, None
    try:
        with attach(path) as connection:
            return totals(connection), connection.execute("select max(event_id) from history").fetchall()[0][0]
    except (duckdb.Error, IndexError):
        return {}, None
