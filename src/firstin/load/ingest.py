"""A load, from first to last: bring the ledger up to date with sources. Publishing is the next step.

The later stages are imported once the scan is under way, since they take about as long to import as it takes to run.
"""

import time
from collections import Counter
from collections.abc import Sequence

from firstin.ledger.manifest import Source
from firstin.ledger.store import Ledger
from firstin.load.call import Options, Outcome
from firstin.load.scan import Scan
from firstin.load.workers import Workers
from firstin.progress import say


def ingest(ledger: Ledger, asked: Sequence[Source], options: Options, workers: Workers | None = None) -> Outcome:
    """Finish an unfinished load, apply changed settings, then look at the sources that are due and those asked for."""
    started, outcome, workers = time.monotonic(), Outcome(), workers or options.workers_for(ledger.settings)
    try:
        if ledger.manifest.has_pending_load:
            from firstin.load.finishing import finish
            from firstin.load.plan import pending_plan

            say("Finishing a load that was interrupted.")
            outcome.counts += finish(pending_plan(ledger), workers, options)
        apply_settings(ledger)
        _load(ledger, asked, workers, options, outcome)
        workers.dismiss()
    finally:
        workers.stop()
    outcome.seconds = time.monotonic() - started
    return outcome


def apply_settings(ledger: Ledger) -> None:
    """Let firstin.toml's recipe and hash settings take effect."""
    before, after = ledger.manifest.settings, ledger.settings.deciding
    if before != after:
        ledger.manifest.settings = after
        if ledger.manifest.last_ids.get("event"):
            from firstin.decisions import record_change

            detail = "; ".join(
                f"{name}: {before[name]} to {after[name]}" for name in after if before[name] != after[name]
            )
            counts = record_change(ledger, "settings", detail)
            say(f"Settings changed ({detail}): {counts['decisions_changed']:,} decisions changed.")
        ledger.commit()


def _load(ledger: Ledger, asked: Sequence[Source], workers: Workers, options: Options, outcome: Outcome) -> None:
    manifest = ledger.manifest
    wanted = {source.source_id for source in asked}
    # A source that is due was asked for by an earlier call, and so comes first.
    sources = [source for source in manifest.sources if source.is_due and source.source_id not in wanted] + list(asked)
    others = [source for source in manifest.sources if source not in sources] if options.rehash else []
    if any(source.is_new for source in sources):
        workers.warm_up()
    scan = Scan(sources + others, ledger.folder, workers)
    from firstin.load.finishing import finish
    from firstin.load.look import look_at
    from firstin.load.plan import freeze, plan_load

    look = look_at(ledger, scan, sources, others, options.rehash, options.accept_changes)
    outcome.refusals = look.refusals
    outcome.counts += Counter(files_seen=look.files_seen, unread=look.unlisted)
    has_new_source = False
    for source in sources:
        if source.source_id in look.refusals and source.is_new:
            manifest.sources.remove(source)
        else:
            has_new_source |= source.is_new
            source.is_due = source.is_new = False
    if len(look.changes) or has_new_source or (options.rehash and manifest.has_samples):
        plan = plan_load(ledger, look.changes, workers.count)
        plan.has_new_source, plan.confirms_everything = has_new_source, options.rehash
        freeze(plan)
        ledger.commit()
        outcome.counts += finish(plan, workers, options)
    ledger.commit()
