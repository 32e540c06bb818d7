"""Building matter.duckdb from the ledger. A reader of the old file is never in the way, and never sees half."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb

from firstin import __version__
from firstin.decisions import rank
from firstin.errors import FirstinError
from firstin.ledger import schema
from firstin.ledger.store import Ledger
from firstin.ledger.views import Connection, connect, sql_text
from firstin.progress import Progress
from firstin.publish.catalog import CHECKS, HELPERS, RANGED_BY, STORED, TABLES, VIEWS, column_comments, description
from firstin.query import attach, quoted

_RANGE = 4 * 122_880  # a whole number of DuckDB's row groups
_WORTH_COMPRESSING = 20_000  # items


class ChecksFailed(FirstinError):
    def __init__(self, broken: dict[str, int]) -> None:
        listed = ", ".join(f"{name}: {rows:,} rows" for name, rows in broken.items())
        super().__init__(
            f"the new tables fail their checks ({listed}). "
            "They were not published, and the last good database stays in place. This is a fault in firstin."
        )
        self.broken = broken  # by check, the number of rows that break it


def publish(ledger: Ledger) -> bool:
    """Whether the database was built. It is not if it already shows the ledger as it is."""
    folder, manifest = ledger.folder, ledger.committed
    state = (manifest.matter_id, manifest.last_ids.get("edition", 0), *manifest.settings.values(), __version__)
    edition = "-".join(map(str, state))
    published, last_event = _published(folder.database)
    if (published, last_event) == (edition, manifest.last_ids.get("event")):
        return False
    draft = folder.scratch / folder.database.name
    if is_current := published == edition:  # all but the history, as after an export
        shutil.copyfile(folder.database, draft)
    with connect(ledger, ("history",) if is_current else tuple(schema.TABLES)) as connection:
        connection.execute("set variable edition = ?", [edition])
        connection.execute("set variable version = ?", [__version__])
        # With a later storage version, DuckDB 1.x could not open the file. A draft needs no log, and one sync.
        options = "storage_version 'v1.0.0', recovery_mode 'no_wal_writes'"
        connection.execute(f"set fsync_mode = 'none'; attach {quoted(str(draft))} as built ({options}); use built")
        if manifest.last_ids.get("item", 0) < _WORTH_COMPRESSING:
            connection.execute("set force_compression = 'uncompressed'")
        if is_current:
            connection.execute(f"insert into history from ({sql_text('history')}) anti join history using (event_id)")
        else:
            _build(connection, manifest.last_ids.get("item", 0))
            if broken := {name: rows for name in CHECKS if (rows := _rows_breaking(connection, name))}:
                raise ChecksFailed(broken)
        connection.execute("checkpoint built; use memory; detach built")  # with no log, this is what writes it
    try:
        Path(f"{folder.database}.wal").unlink(missing_ok=True)  # another file's log would make this one unopenable
        folder.put_in_place(draft, folder.database)
    except PermissionError:
        raise FirstinError(
            f"{folder.database} cannot be replaced, most likely because a program has it open. Nothing was lost: "
            "close that program, and `firstin run` publishes the new tables."
        ) from None
    return True


def _build(connection: Connection, last_id: int) -> None:
    rank(connection)
    for name in HELPERS:
        connection.execute(f"create temp {'table' if name in STORED else 'view'} {name} as {sql_text(name)}")
    connection.begin()
    statements = [statement for name in TABLES for statement in _statements(name, last_id)]
    with Progress("Publishing", len(statements), " steps") as progress:
        for statement, values in statements:
            connection.execute(statement, values)
            progress.advance(1)
    comments = [f"comment on {_kind(name)} {name} is {quoted(description(name))}" for name in TABLES]
    columns = connection.execute("select table_name, column_name from duckdb_columns() where database_name = 'built'")
    for table, column in columns.fetchall():
        comments.append(f'comment on column {table}."{column}" is {quoted(column_comments()[column])}')
    connection.execute(";".join(comments))
    connection.commit()


def _statements(name: str, last_id: int) -> Iterator[tuple[str, list[int]]]:
    if name not in RANGED_BY:
        yield f"create {_kind(name)} {name} as {sql_text(name)}", []
        return
    select, _, order = sql_text(name).rpartition("order by")
    for first in range(0, last_id + 1, _RANGE):
        start = f"insert into {name}" if first else f"create table {name} as"
        within = f"{RANGED_BY[name]} >= ? and {RANGED_BY[name]} < ?"
        yield f"{start} from ({select}) where {within} order by {order}", [first, first + _RANGE]


def _kind(name: str) -> str:
    return "view" if name in VIEWS else "table"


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
