"""What a load is asked for, and what it reports. Light to import, so that the workers can be started first."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

from firstin.load.workers import Workers, choose_workers
from firstin.settings import Settings

COUNTS = (
    "files_seen",
    "files_read",
    "files_confirmed",
    "items_added",
    "items_revised",
    "seen_again",
    "families_retired",
    "families_missing",
    "decisions_changed",
    "unread",
)


@dataclass(frozen=True)
class Options:
    workers: int | None = None  # these two default to firstin.toml
    scheduler: str | None = None
    executor: Executor | None = None
    rehash: bool = False
    accept_changes: bool = False

    def workers_for(self, settings: Settings) -> Workers:
        # A number of workers in the call means this machine, whatever the settings say.
        scheduler = self.scheduler or ("" if self.workers else settings.scheduler)
        return choose_workers(self.workers or settings.workers, scheduler, self.executor)


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)  # by the names in COUNTS
    refusals: dict[int, str] = field(default_factory=dict)  # by the id of each source that was left as it is
    seconds: float = 0
    totals: dict[str, Any] = field(default_factory=dict)  # of the matter, once it is published
