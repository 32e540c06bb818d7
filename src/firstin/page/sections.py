"""The page's figures. Each list is cut to what can be read, and what is cut is summed in a last row."""

from importlib.resources import files
from typing import Any

from duckdb import DuckDBPyConnection
from markupsafe import Markup

from firstin.page.charts import Bar, bar_chart
from firstin.report import notes, totals
from firstin.settings import Settings

Row = dict[str, Any]

_MOST_CUSTODIANS, _MOST_TYPES, _MOST_GROUPS, _MOST_SHARERS = 20, 12, 10, 12
_BY_REASON = """
    select severity, reason, count(*) as count, count(distinct custodian) as custodians
    from exceptions group by all order by severity, count desc, reason
"""


def sections(connection: DuckDBPyConnection) -> dict[str, Any]:
    total = totals(connection)
    custodians = _rows(connection, "from custodian_summary")
    listed = _with_rest(custodians, _MOST_CUSTODIANS, "custodian", "other custodians")
    types = _with_rest(_rows(connection, _sql("types")), _MOST_TYPES, "type", "other types")
    ((pair_count,),) = connection.execute("select count(*) from custodian_overlap").fetchall()
    ((changed_at,),) = connection.execute("select max(happened_at) from history").fetchall()
    return {
        "total": total,
        "notes": notes(total),
        "fields": list(Settings(recipe=total["recipe"]).recipe_fields),
        "changed_at": changed_at,
        "funnel": _funnel(total),
        "custodians": custodians,
        "listed": listed,
        "is_cut": listed is not custodians,
        # The sum of all the others would dwarf each single bar.
        "levels": _levels(listed if listed is custodians else listed[:-1]),
        "pair_count": pair_count,
        "overlap": _overlap(_rows(connection, _sql("overlap"), most=_MOST_SHARERS)),
        "types": _types(types),
        "groups": _rows(connection, _sql("largest_groups"), most=_MOST_GROUPS),
        "reasons": _rows(connection, _BY_REASON),
    }


def _sql(name: str) -> str:
    return files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def _rows(connection: DuckDBPyConnection, sql: str, **parameters: int) -> list[Row]:
    result = connection.execute(sql, parameters or None)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _with_rest(rows: list[Row], most: int, label: str, others: str) -> list[Row]:
    """The rows themselves if they are few; else the largest, and the sum of the rest."""
    if len(rows) <= most + 1:
        return rows
    ranked = sorted(rows, key=lambda row: -row["found"])
    rest = {name: sum(row[name] for row in ranked[most:]) for name in rows[0] if name != label}
    return [*ranked[:most], {label: f"{len(rows) - most:,} {others}", **rest}]


def _funnel(total: Row) -> Markup:
    stages = {
        "Found": total["found"],
        **({"Not excluded": total["found"] - total["excluded"]} if total["excluded"] else {}),
        "Unique in its collection": total["collection_uniques"],
        "Unique for its custodian": total["custodian_uniques"],
        "Unique in the matter": total["uniques"],
    }
    bars, before = [], total["found"]
    for label, count in stages.items():
        bars.append(Bar(label, [count], f"{count:,}" + (f" (−{before - count:,})" if count < before else "")))
        before = count
    return bar_chart("Items, from found to unique", bars, ["unique"])


def _levels(custodians: list[Row]) -> Markup:
    """The levels nest, so each duplicate is drawn once, at the narrowest level that it has."""
    bars = [
        Bar(
            row["custodian"],
            [
                row["uniques"],
                row["duplicates"] - row["custodian_duplicates"],
                row["custodian_duplicates"] - row["collection_duplicates"],
                row["collection_duplicates"],
                row["excluded"],
            ],
            _unique_of_found(row),
        )
        for row in custodians
    ]
    return bar_chart("Items by custodian and level", bars, ["unique", "project", "custodian", "collection", "excluded"])


def _types(types: list[Row]) -> Markup:
    bars = [
        Bar(row["type"], [row["uniques"], row["duplicates"], row["excluded"]], _unique_of_found(row)) for row in types
    ]
    return bar_chart("Items by type", bars, ["unique", "project", "excluded"])


def _unique_of_found(row: Row) -> str:
    return f"{row['uniques']:,} of {row['found']:,}"


def _overlap(pairs: list[Row]) -> dict[str, Any]:
    shared = {(pair["custodian"], pair["other_custodian"]): pair["shared_families"] for pair in pairs}
    names = list(dict.fromkeys(one for one, _ in shared))
    return {"names": names, "shared": shared, "most": max(shared.values(), default=0)}
