"""Building and checking the tables on two connections to the draft.

On a small matter a step is mostly planning, which takes one core, so the two work side by side. On a large one each
step can use all the cores and much of the memory, so they take turns.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from firstin.ledger.store import Ledger
from firstin.ledger.views import Connection, show_ledger, sql_text
from firstin.progress import Progress
from firstin.publish import tables
from firstin.publish.catalog import CHECKS, RANKING

LARGE = 100_000  # items

# Working steps belong to their connection. The first has the ranking, and the second waits only for `items`.
_UP_TO_ITEMS = (*RANKING, "items")
_GROUPS = ("group_members", "duplicate_groups", "custodian_overlap", "uniques", "duplicates")
_OF_THE_SECOND = ("keyed_items", "current_containers", "outdated_items")
_UNRANKED = (*_OF_THE_SECOND, "email_fields", "retired", "containers", "exceptions", "history", "sources")
_SUMMARIES = ("collection_summary", "custodian_summary", "near_misses", "conflicts", "matter_summary")


def build(first: Connection, second: Connection, ledger: Ledger) -> None:
    last_id = ledger.committed.last_ids.get("item", 0)
    count = len(tables.statements(_UP_TO_ITEMS + _GROUPS + _UNRANKED + _SUMMARIES, last_id))
    with Progress("Publishing", count, " steps") as progress, _beside(ledger) as beside:
        create = partial(tables.create, last_id=last_id, progress=progress)
        beside(partial(show_ledger, second, ledger))
        beside(partial(create, second, _UNRANKED))
        show_ledger(first, ledger, tables=("items", "known"))
        create(first, _UP_TO_ITEMS)
        beside(partial(create, second, _SUMMARIES))
        create(first, _GROUPS)


def broken_checks(first: Connection, second: Connection, ledger: Ledger) -> dict[str, int]:
    """By check, the number of rows that break it."""
    counts: dict[str, int] = {}

    def check(connection: Connection, names: Sequence[str]) -> None:
        counts.update({name: _rows_breaking(connection, name) for name in names})

    with _beside(ledger) as beside:
        beside(partial(check, second, CHECKS[:2]))  # after an extension it has no view of the ledger, nor needs one
        check(first, CHECKS[2:])
    return {name: counts[name] for name in CHECKS if counts[name]}


def _rows_breaking(connection: Connection, check: str) -> int:
    ((count,),) = connection.execute(f"select count(*) from ({sql_text(check, 'firstin.sql.checks')})").fetchall()
    return int(count)


@contextmanager
def _beside(ledger: Ledger) -> Iterator[Callable[[Callable[[], None]], None]]:
    """A way to hand over work, which is done in the order given and by the end of the block."""
    is_large = ledger.committed.last_ids.get("item", 0) >= LARGE
    to_finish: list[Callable[[], None]] = []
    with ThreadPoolExecutor(1) as thread:
        yield lambda work: to_finish.append(work if is_large else thread.submit(work).result)
        for finish in to_finish:
            finish()
