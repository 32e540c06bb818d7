"""The four formats of a load file. A table's first column gives its order, and is not written."""

from importlib import import_module
from typing import IO, Protocol, cast

from firstin.exports.destination import Destination
from firstin.exports.formats.cells import Table
from firstin.ledger.views import Connection

NOT_CARRIED = "not_carried.jsonl"
_MODULES = {"dat": "delimited", "csv": "delimited", "xlsx": "spreadsheet", "parquet": "parquet"}


class Writer(Protocol):
    """A module that writes one format."""

    def write(self, table: Table, file: IO[bytes]) -> int:
        """Gives the number of rows."""


class Tables:
    def __init__(self, connection: Connection, destination: Destination, format: str) -> None:
        self._connection = connection
        self._destination = destination
        self._format = format
        self._losses: list[bytes] = []

    def write(self, name: str) -> int:
        writer = cast(Writer, import_module(f"{__name__}.{_MODULES[self._format]}"))
        table = Table(self._connection, name, self._format, self._destination.draft, self._losses)
        with self._destination.new_file(table.file_name) as file:
            return writer.write(table, file)

    def finish(self) -> int:
        """Write the log of the values that the format could not carry, and count them."""
        if self._losses:
            with self._destination.new_file(NOT_CARRIED) as file:
                file.writelines(self._losses)
        return len(self._losses)
