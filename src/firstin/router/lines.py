"""Route JSON Lines from bytes to bytes, as the command does."""

import gc
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

from firstin.router.answers import answer_line
from firstin.router.config import ConfigSource, load_config
from firstin.router.databases import StoreAddress
from firstin.router.engine import Router
from firstin.router.intake import BATCH_SIZE, ready_batches, split_lines
from firstin.router.outputs import OneStream, RouteFiles
from firstin.router.schema import DEFAULT_TABLE


def route_lines(
    store: StoreAddress,
    chunks: Iterable[bytes],
    out: Path | BinaryIO,
    *,
    config: ConfigSource = None,
    table: str = DEFAULT_TABLE,
    stream: str | None = None,
    batch_size: int = BATCH_SIZE,
) -> Counter[str]:
    """Write the answers to a stream or a folder. Counts each route, the `orphans`, and the answers with a `reason`."""
    router = Router(store, load_config(config), table, stream, batch_size)
    output = RouteFiles(out, is_durable=stream is not None) if isinstance(out, Path) else OneStream(out)
    counts: Counter[str] = Counter()
    lines: Any = ready_batches(split_lines(chunks), batch_size, len)
    with closing(output), closing(lines), closing(router.route(lines, output.offsets)) as batches:
        for batch in batches:
            answered: Iterable[Any] = batch.answered()
            output.write(batch, [answer_line(*each) for each in answered])
            counts.update(map(attrgetter("route"), batch.verdicts))
            counts["orphans"] += sum(map(len, map(attrgetter("orphans"), batch.verdicts)))
            counts["reason"] += sum(map(bool, map(attrgetter("reason"), batch.verdicts)))
            del batch  # or it would stay in memory beside the next
            gc.collect(1)  # SQLAlchemy's spent statements are few objects in cycles, and hold a batch's keys
    return counts
