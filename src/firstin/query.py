"""Reading the published tables."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb

from firstin.errors import FirstinError
from firstin.folder import Folder
from firstin.ledger.manifest import read_manifest
from firstin.progress import say

_made_ahead: list[Future[duckdb.DuckDBPyConnection]] = []


def connect_ahead() -> None:
    """Make the next connection on a core that is about to be idle."""
    if not _made_ahead:
        thread = ThreadPoolExecutor(1)
        _made_ahead.append(thread.submit(_connect))
        thread.shutdown(wait=False)


def new_connection() -> duckdb.DuckDBPyConnection:
    """To an empty database of its own, in memory."""
    try:
        return _made_ahead.pop().result()
    except IndexError:
        return _connect()


def _connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": "false"})


def quoted(text: str) -> str:
    """A string literal, for the few statements that take no parameter."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def attach(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    # Attached, and not opened: a process that had opened an earlier file of this name would go on seeing that one.
    with new_connection() as connection:
        connection.execute(f"attach {quoted(str(path))} as matter (read_only, type duckdb); use matter")
        connection.execute("set enable_progress_bar = false")
        yield connection


@contextmanager
def open_tables(folder: Folder) -> Iterator[duckdb.DuckDBPyConnection]:
    """The published tables, read-only. If the database has been deleted, it is built again first."""
    if read_manifest(folder).has_pending_load:
        say("A load is under way or was interrupted, and is not in these tables yet. `firstin run` finishes it.")
    if not folder.database.exists():
        from firstin.ledger.store import open_ledger
        from firstin.publish.database import publish

        with open_ledger(folder, wait=None) as ledger:
            publish(ledger)
    is_open = False
    try:
        with attach(folder.database) as connection:
            is_open = True
            yield connection
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        if is_open:
            raise FirstinError(str(error)) from None
        raise FirstinError(
            f"cannot open {folder.database}: {error}\nIf another program has it open for writing, close that. "
            "If it is damaged, `firstin run` builds it again from the ledger."
        ) from None
