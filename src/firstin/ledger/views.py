"""The ledger as DuckDB sees it: a view for each table, in which the latest row wins, and the settings as variables."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import duckdb
import pyarrow as pa

from firstin.errors import FirstinError
from firstin.ledger.manifest import Manifest, Segment, folded
from firstin.ledger.schema import KEYS, READER_VERSION, TABLES
from firstin.ledger.store import Ledger, disk_full
from firstin.query import new_connection, quoted
from firstin.settings import Settings

Connection = duckdb.DuckDBPyConnection

# A list's values in the order in which they first stand in it, which list_distinct does not keep.
_EACH_ONCE = """
    create temp macro each_once(given) as list_transform(
        [list_sort([(list_position(whole, one), one) for one in list_distinct(whole)]) for whole in [given]][1],
        lambda placed: placed[2]
    )
"""
_SOURCES = pa.schema(
    {
        **dict.fromkeys(("source_id", "custodian_id", "collection_id"), pa.int32()),
        **dict.fromkeys(("custodian", "collection", "source_path", "source_kind"), pa.string()),
        "is_watched": pa.bool_(),
    }
)


def sql_text(name: str, package: str = "firstin.sql") -> str:
    return files(package).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def temp_view(name: str, select: str) -> str:
    """The statement that defines it. A view is bound again at each use, so to bind it now would only take time."""
    return f"create or replace temp view {name} with (defer_binding) as {select}"


@contextmanager
def connect(ledger: Ledger, tables: tuple[str, ...] | None = tuple(TABLES)) -> Iterator[Connection]:
    """A database in memory that spills under the matter, with views of the ledger's draft unless `tables` is None."""
    spill = ledger.folder.scratch / f"spill-{os.urandom(4).hex()}"
    try:
        with new_connection() as connection:
            connection.execute(f"set memory_limit = '{ledger.settings.memory_mb:d}MB'")
            connection.execute(f"set temp_directory = {quoted(str(spill))}")
            connection.execute(f"set enable_progress_bar = false; set parquet_metadata_cache = true; {_EACH_ONCE}")
            if tables is not None:
                show_ledger(connection, ledger, tables=tables)
            yield connection
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException:
        raise FirstinError(
            f"the tables need more than {ledger.settings.memory_mb:,} MB of memory, or more room on the matter's disk. "
            "Nothing was lost: raise memory_mb in firstin.toml or make room, and call `firstin run`."
        ) from None
    except (duckdb.Error, RuntimeError) as error:
        if "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        if any(
            cause in str(error) for cause in ("No space left", "not enough space", "File too large", "quota exceeded")
        ):
            raise disk_full(ledger.folder.path) from None
        raise


def show_ledger(
    connection: Connection,
    ledger: Ledger,
    manifest: Manifest | None = None,
    tables: tuple[str, ...] = tuple(TABLES),
) -> None:
    """Define or redefine `ledger_items` and its like, as a manifest has them."""
    manifest = manifest or ledger.manifest
    for table in tables:
        segments = [segment for segment in manifest.segments if segment.table == table]
        select = _select(connection, ledger, f"first_{table}", table, [one for one in segments if not one.revises])
        if revisions := [segment for segment in segments if segment.revises]:
            later, key = show_segments(connection, ledger, f"later_{table}", table, revisions), KEYS[table]
            select = f"""
                from ({select}) anti join {later} using ({key})
                union all by name
                select * exclude (revision) from {later}
                semi join (select {key}, max(revision) as revision from {later} group by all) using ({key}, revision)
            """
        connection.execute(temp_view(f"ledger_{table}", select))
    connection.register("source_rows", _source_rows(ledger, manifest))
    connection.execute("create or replace temp table ledger_sources as from source_rows")
    show_settings(connection, Settings(**manifest.settings))


def show_steps(connection: Connection, *names: str) -> None:
    """Define files of sql/ as views."""
    for name in names:
        connection.execute(temp_view(name, sql_text(name)))


def show_settings(connection: Connection, settings: Settings) -> None:
    variables = {
        **settings.deciding,
        "recipe_fields": list(settings.recipe_fields),
        "file_mode": settings.file_mode,
        "reader_version": READER_VERSION,
    }
    for name, value in variables.items():
        connection.execute(f"set variable {name} = ?", [value])


def show_segments(connection: Connection, ledger: Ledger, name: str, table: str, segments: list[Segment]) -> str:
    connection.execute(temp_view(name, _select(connection, ledger, name, table, segments)))
    return name


def _select(connection: Connection, ledger: Ledger, name: str, table: str, segments: list[Segment]) -> str:
    if not segments:
        connection.register(f"no_{table}", TABLES[table].empty_table())
        return f"from no_{table} where false"
    paths = [glob.escape(str(ledger.path_of(segment))) for segment in segments]
    connection.execute(f"set variable {name}_paths = ?", [paths])
    return f"from read_parquet(getvariable('{name}_paths'), union_by_name = true, hive_partitioning = false)"


def _source_rows(ledger: Ledger, manifest: Manifest) -> pa.Table:
    """Custodians and collections are numbered in the order in which they came."""
    custodians: dict[str, int] = {}
    collections: dict[tuple[str, str], int] = {}
    rows = []
    for source in manifest.sources:
        row = {
            "source_id": source.source_id,
            "source_path": os.fsencode(ledger.folder.path / source.path).decode("utf-8", "backslashreplace"),
            "source_kind": source.kind,
            "is_watched": source.is_watched,
        }
        if source.kind != "strays":
            custodian, collection = folded(source.custodian), folded(source.collection)
            row["custodian"], row["collection"] = source.custodian, source.collection
            row["custodian_id"] = custodians.setdefault(custodian, len(custodians) + 1)
            row["collection_id"] = collections.setdefault((custodian, collection), len(collections) + 1)
        rows.append(row)
    return pa.Table.from_pylist(rows, _SOURCES)
