"""Running the steps of sql/ into the draft of the database."""

from collections.abc import Iterator, Sequence

from firstin.ledger.views import Connection, sql_text, temp_view
from firstin.progress import Progress
from firstin.publish.catalog import RANGED_BY, STORED, TABLES, VIEWS, column_comments, description
from firstin.query import quoted

_RANGE = 4 * 122_880  # a whole number of DuckDB's row groups


def create(connection: Connection, names: Sequence[str], last_id: int, progress: Progress) -> None:
    """These steps in turn, as one transaction. The tables among them get their comments."""
    connection.begin()
    run(connection, statements(names, last_id), progress)
    _comment(connection, [name for name in names if name in TABLES])
    connection.commit()


def run(connection: Connection, statements: Sequence[str], progress: Progress) -> None:
    for statement in statements:
        connection.execute(statement)
        progress.advance(1)


def statements(names: Sequence[str], last_id: int) -> list[str]:
    return [
        f"insert into {name} {select}" if number else _definition(name, select)
        for name in names
        for number, select in enumerate(selects(name, 0, last_id))
    ]


def selects(name: str, first_id: int, last_id: int) -> Iterator[str]:
    """A table's rows, in one select or by ranges of ids."""
    if name not in RANGED_BY:
        yield sql_text(name)
        return
    select, _, order = sql_text(name).rpartition("order by")
    for first in range(first_id, last_id + 1, _RANGE):
        within = f"{RANGED_BY[name]} >= {first:d} and {RANGED_BY[name]} < {first + _RANGE:d}"
        yield f"from ({select}) where {within} order by {order}"


def _comment(connection: Connection, names: Sequence[str]) -> None:
    comments = [f"comment on {_kind(name)} {name} is {quoted(description(name))}" for name in names]
    columns = connection.execute("select table_name, column_name from duckdb_columns() where database_name = 'built'")
    for table, column in columns.fetchall():
        if table in names:
            comments.append(f'comment on column {table}."{column}" is {quoted(column_comments()[column])}')
    # Planning takes a quarter of the time of these hundreds of statements, and has nothing to improve.
    connection.execute(";".join(["pragma disable_optimizer", *comments, "pragma enable_optimizer"]))


def _definition(name: str, select: str) -> str:
    if name in TABLES:
        return f"create or replace {_kind(name)} {name} as {select}"
    return f"create or replace temp table {name} as {select}" if name in STORED else temp_view(name, select)


def _kind(name: str) -> str:
    return "view" if name in VIEWS else "table"
