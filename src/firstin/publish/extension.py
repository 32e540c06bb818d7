"""Adding new items to a copy of the published database, which for a large matter is far less work than building it.

New items change no earlier decision. So the steps of sql/ run as they are, on a ledger that is cut down to the new
families and the earlier copies of those, and their rows are added to the tables.
"""

from firstin.ledger.store import Ledger
from firstin.ledger.views import Connection, show_ledger, show_steps, sql_text
from firstin.progress import Progress
from firstin.publish import tables
from firstin.publish.catalog import HELPERS, RANKING, TABLES, VIEWS
from firstin.query import quoted

_EXTENDED = ("items", "email_fields", "duplicate_groups", "near_misses")


def extensible_after(connection: Connection, ledger: Ledger) -> int | None:
    """The last item of the published database, if the ledger has since only gained a little."""
    show_ledger(connection, ledger)
    connection.execute(f"attach {quoted(str(ledger.folder.database))} as published (read_only, type duckdb)")
    after = _last_kept(connection, ledger)
    connection.execute("detach published")
    return after


def _last_kept(connection: Connection, ledger: Ledger) -> int | None:
    ((last_id, has_only_gained),) = connection.execute(sql_text("gained", __package__)).fetchall()
    if not has_only_gained or ledger.committed.last_ids["item"] > 2 * last_id:
        return None
    show_steps(connection, "keyed_items")
    connection.execute("set variable last_published = ?", [last_id])
    connection.execute(f"create temp table earlier_copies as {sql_text('earlier_copies', __package__)}")
    # A new family takes the place of an original that is missing from its source.
    ((displaces,),) = connection.execute("select coalesce(bool_or(is_missing), false) from earlier_copies").fetchall()
    return None if displaces else int(last_id)


def extend(connection: Connection, ledger: Ledger, after: int) -> None:
    """Follows `extensible_after` on the same connection, which leaves the table `earlier_copies`."""
    last_id = ledger.committed.last_ids["item"]
    connection.execute(
        f"create temp table touched as from ledger_items where item_id > {after:d};"
        "insert into touched from ledger_items semi join earlier_copies using (item_id);"
        "create or replace temp view ledger_items as from touched"
    )
    added = tables.statements(RANKING + HELPERS, last_id)
    added += [f"insert into items {select}" for select in tables.selects("items", after + 1, last_id)]
    added.append(f"insert into email_fields from ({sql_text('email_fields')}) where item_id > {after:d}")
    added.append("delete from duplicate_groups where original_id in (select group_id from group_members)")
    added += [f"insert into duplicate_groups {select}" for select in tables.selects("duplicate_groups", 0, last_id)]
    # This step too sees only what bears on the new items: a temporary view hides the table of its name.
    added.append(f"create temp view items as {sql_text('alike', __package__)}")
    added.append(f"insert into near_misses from ({sql_text('near_misses')}) where item_id > {after:d}")
    added.append("drop view temp.items")
    others = [name for name in TABLES if name not in _EXTENDED + VIEWS]
    with Progress("Publishing", len(added) + len(others), " steps") as progress:
        connection.begin()
        tables.run(connection, added, progress)
        connection.commit()
        show_ledger(connection, ledger)
        tables.create(connection, others, last_id, progress)
