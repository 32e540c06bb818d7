"""Building matter.duckdb from the ledger. A reader of the old file is never in the way, and never sees half."""

import shutil
from functools import partial
from pathlib import Path

import duckdb

from firstin import __version__
from firstin.digests import strong_digest
from firstin.errors import FirstinError
from firstin.folder import Folder
from firstin.ledger import schema
from firstin.ledger.store import Ledger
from firstin.ledger.views import Connection, connect, sql_text
from firstin.publish import tables
from firstin.publish.catalog import CHECKS, TABLES
from firstin.publish.extension import extend, extensible_after
from firstin.query import attach, quoted

_WORTH_COMPRESSING = 20_000  # items
_WORTH_EXTENDING = 100_000


class ChecksFailed(FirstinError):
    def __init__(self, broken: dict[str, int]) -> None:
        listed = ", ".join(f"{name}: {rows:,} rows" for name, rows in broken.items())
        super().__init__(
            f"the new tables fail their checks ({listed}). "
            "They were not published, and the last good database stays in place. This is a fault in firstin."
        )
        self.broken = broken  # by check, the number of rows that break it


def publish(ledger: Ledger) -> bool:
    """Whether a database was published. None is if the present one shows the ledger as it is."""
    folder, manifest = ledger.folder, ledger.committed
    state = (manifest.matter_id, manifest.last_ids.get("edition", 0), *manifest.settings.values(), __version__)
    edition = "-".join(map(str, state))
    published, last_event = _published(folder.database)
    if (published, last_event) == (edition, manifest.last_ids.get("event")):
        return False
    draft, last_id = folder.scratch / folder.database.name, manifest.last_ids.get("item", 0)
    is_current = published == edition  # all but the history, as after an export
    is_ours = published is not None and last_id >= _WORTH_EXTENDING and _is_as_written(folder)
    with connect(ledger, ("history",) if is_current else tuple(schema.TABLES)) as connection:
        connection.execute("set variable edition = ?", [edition])
        connection.execute("set variable version = ?", [__version__])
        after = None  # the last item of the published database, if that can be extended
        if is_ours and not is_current:
            connection.execute(f"attach {quoted(str(folder.database))} as published (read_only, type duckdb)")
            after = extensible_after(connection, ledger)
            connection.execute("detach published")
        if is_current or after:
            shutil.copyfile(folder.database, draft)
        _attach_draft(connection, draft, last_id)
        if is_current:
            connection.execute(f"delete from history; insert into history {sql_text('history')}")
        else:
            _build(connection, ledger, after)
            if broken := {name: rows for name in CHECKS if (rows := _rows_breaking(connection, name))}:
                raise ChecksFailed(broken)
        connection.execute("checkpoint built; use memory; detach built")  # with no log, this is what writes it
    if last_id >= _WORTH_EXTENDING and (is_ours or not is_current):
        folder.write(folder.database_digest, _digest(draft))
    _put_in_place(draft, folder)
    return True


def _attach_draft(connection: Connection, draft: Path, last_id: int) -> None:
    # With a later storage version, DuckDB 1.x could not open the file. A draft needs no log, and one sync.
    options = "storage_version 'v1.0.0', recovery_mode 'no_wal_writes'"
    connection.execute(f"set fsync_mode = 'none'; attach {quoted(str(draft))} as built ({options}); use built")
    if last_id < _WORTH_COMPRESSING:
        connection.execute("set force_compression = 'uncompressed'")


def _build(connection: Connection, ledger: Ledger, after: int | None) -> None:
    connection.begin()
    if after:
        extend(connection, ledger, after)
    else:
        tables.prepare(connection)
        tables.create(connection, TABLES, ledger.committed.last_ids.get("item", 0))
    connection.commit()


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


def _rows_breaking(connection: Connection, check: str) -> int:
    ((count,),) = connection.execute(f"select count(*) from ({sql_text(check, 'firstin.sql.checks')})").fetchall()
    return int(count)


def _published(path: Path) -> tuple[str | None, int | None]:
    """The database's edition and its last event."""
    if not path.exists():
        return None, None
    try:
        with attach(path) as connection:
            select = "select edition, (select max(event_id) from history) from matter_summary"
            ((edition, last_event),) = connection.execute(select).fetchall()
    except (duckdb.Error, ValueError):
        return None, None
    return edition, last_event
