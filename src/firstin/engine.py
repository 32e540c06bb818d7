"""The calls that change what a matter holds, each under the writer's lock. The CLI and the API are skins on these.

PyArrow and DuckDB are imported late, so that a wrong call is refused at once and the workers start early.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from firstin.errors import UsageError
from firstin.folder import Folder
from firstin.load.call import Options, Outcome
from firstin.load.sources import Delivery, deliveries_per_folder, delivery, register
from firstin.settings import Settings, edited_text, read_settings

if TYPE_CHECKING:
    from firstin.ledger.store import Ledger

PathLike = str | os.PathLike[str]


def init(folder: Folder, wait: float | None, **values: Any) -> None:
    """Make a matter, or change these settings of one that exists. None leaves a setting as it is."""
    from firstin.ledger.store import open_ledger
    from firstin.load.ingest import apply_settings

    checked = Settings().changed(**values)
    given = {name: getattr(checked, name) for name, value in values.items() if value is not None}
    with open_ledger(folder, wait, create=True) as ledger:
        if given:
            folder.write(folder.settings, edited_text(folder.settings.read_text(encoding="utf-8-sig"), given).encode())
            ledger.settings = read_settings(folder.settings)
        if not ledger.manifest.sources:
            apply_settings(ledger)
            _publish(ledger)


def named_deliveries(
    folder: Folder,
    path: PathLike | None = None,
    custodian: str | None = None,
    collection: str | None = None,
    custodian_per_folder: bool = False,
    manifest: PathLike | None = None,
) -> list[Delivery]:
    """What one of the three forms of `add` asks for. Every path is checked before anything is loaded."""
    if manifest is not None and (path, custodian, collection, custodian_per_folder) == (None, None, None, False):
        from firstin.load.deliveries import read_deliveries

        return read_deliveries(manifest)
    if manifest is not None or path is None or custodian_per_folder == (custodian is not None):
        raise UsageError(
            "give a path with --custodian NAME, or a path with --custodian-per-folder, or only --manifest FILE."
        )
    if custodian is None:
        return deliveries_per_folder(path, collection, folder)
    return [delivery(path, custodian, collection)]


def add(folder: Folder, wait: float | None, deliveries: Sequence[Delivery], watch: bool, options: Options) -> Outcome:
    workers = options.workers_for(read_settings(folder.settings) if folder.settings.is_file() else Settings())
    try:
        from firstin.ledger.store import open_ledger

        workers.warm_up(may_fork=True)  # forks need not import PyArrow again
        from firstin.load.ingest import ingest

        with open_ledger(folder, wait, create=True) as ledger:
            outcome = ingest(ledger, register(ledger.manifest, folder, deliveries, watch), options, workers)
            outcome.totals = _publish(ledger)
    finally:
        workers.stop()
    return outcome


def run(folder: Folder, wait: float | None, options: Options) -> Outcome:
    from firstin.ledger.store import open_ledger
    from firstin.load.ingest import ingest

    with open_ledger(folder, wait) as ledger:
        outcome = ingest(ledger, [source for source in ledger.manifest.sources if source.is_watched], options)
        outcome.totals = _publish(ledger)
    return outcome


def _publish(ledger: "Ledger") -> dict[str, Any]:
    from firstin.publish.database import publish

    return publish(ledger).totals
