"""From a frozen plan to a load that is in the ledger."""

from collections import Counter

from firstin.load.call import COUNTS, Options
from firstin.load.confirm import confirm
from firstin.load.plan import Plan
from firstin.load.reading import read_plan
from firstin.load.seal import seal
from firstin.load.workers import Workers


def finish(plan: Plan, workers: Workers, options: Options) -> Counter[str]:
    ledger = plan.ledger
    read_plan(plan, workers, options.accept_changes)
    from firstin.decisions import copies_a_missing_family, record_change  # DuckDB, which reading has imported by now

    counts = seal(plan, load_id=ledger.manifest.last_ids.get("event", 0) + 1)
    counts += confirm(plan, workers) + Counter(files_read=plan.task_count)
    recorded = {name: counts[name] for name in COUNTS if name not in ("files_seen", "decisions_changed")}
    if ledger.committed.last_ids.get("item") and (
        counts["items_revised"] or (counts["items_added"] and copies_a_missing_family(ledger))
    ):
        counts["decisions_changed"] = record_change(ledger, "load", _describe(plan), **recorded)["decisions_changed"]
    elif plan.has_new_source or counts["items_added"] or counts["notes_changed"]:
        ledger.record("load", _describe(plan), alters_tables=True, **recorded)
    ledger.manifest.has_pending_load = False
    ledger.commit()
    return counts


def _describe(plan: Plan) -> str | None:
    ids = plan.files["source_id"].unique().to_pylist()
    return f"source{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}" if ids else None
