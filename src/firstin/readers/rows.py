"""What a batch of reading gives: item rows in load order, a report for each container, and the files that failed."""

from typing import Any

import pyarrow as pa

from firstin.digests import Digests
from firstin.ledger.schema import NO_FIELDS, STAGED, Row
from firstin.mail.charsets import legible
from firstin.model import Message, Problem, plausible, problem_of, problems_text
from firstin.readers.found import ContainerRead, Found, Mail

_ROWS_IN_MEMORY = 8192
_RUN_LENGTH, _RUN_BYTES = 128, 8 << 20  # of messages that are normalised together


class Rows:
    def __init__(self, algorithm: str) -> None:
        self.containers: list[ContainerRead] = []
        self.failures: dict[int, Problem] = {}  # by task: the file's rows do not count, and it is tried again
        self._algorithm = algorithm
        self._rows: list[Row] = []
        self._chunks: list[pa.RecordBatch] = []
        self._run: list[Mail] = []
        self._run_bytes = 0

    def table(self) -> pa.Table:
        if self._run:
            self._finish_run()
        self._flush()
        return pa.Table.from_batches(self._chunks, STAGED)

    def add_file(
        self,
        found: Found,
        digests: Digests,
        problem: Problem | None = None,
        *,
        status: str | None = None,
        format: str | None = None,
        file_mode: str | None = None,
    ) -> None:
        if self._run:
            self._finish_run()
        place, name, size, modified = found[:]  # a plain tuple is unpacked and joined several times as fast
        task, location, member, locator = place[:]
        status = status or ("incomplete" if problem and problem.severity == "error" else "ok")
        modified, problems = plausible(modified), problem and problems_text([problem])
        placed = (task, None, 0, location, member, locator)
        described = (0, name, "file", format, size, modified, modified, status, problems, file_mode)
        self._rows.append(placed + described + digests + NO_FIELDS)
        if len(self._rows) > _ROWS_IN_MEMORY:
            self._flush()

    def add_container(self, container: ContainerRead) -> None:
        """A container is an item only if it was not read in full: then it must reach review."""
        self.containers.append(container)
        if not container.is_complete:
            self.add_file(container.found, container.digests, status="incomplete", format=container.format)

    def add_message(self, found: Found, digests: Digests, message: Message, format: str) -> None:
        self._run.append((found, digests, message, format))
        self._run_bytes += _bytes_held(message)
        if len(self._run) == _RUN_LENGTH or self._run_bytes > _RUN_BYTES:
            self._finish_run()

    def _finish_run(self) -> None:
        run, self._run, self._run_bytes = self._run, [], 0
        self._add_families(run)
        if len(self._rows) > _ROWS_IN_MEMORY:
            self._flush()

    def _add_families(self, run: list[Mail]) -> None:
        """If one of them raises, it alone is kept as a file that could not be read."""
        from firstin.readers.families import family_rows  # which a load without mail never imports

        try:
            rows = family_rows(run, self._algorithm)
        except Exception as error:
            if len(run) == 1:
                ((found, digests, _, format),) = run
                self.add_file(found, digests, problem_of(error), format=format)
            else:
                for one in run:
                    self._add_families([one])
        else:
            self._rows += rows

    def _flush(self) -> None:
        if self._rows:
            columns = list(map(_array, zip(*self._rows, strict=True), STAGED.types))
            self._chunks.append(pa.RecordBatch.from_arrays(columns, schema=STAGED))
            self._rows = []


def _bytes_held(message: Message) -> int:
    size = len(message.headers)
    for text in message.texts:
        size += len(text.data)
    for attachment in message.attachments:
        size += len(attachment.data or b"") + (_bytes_held(attachment.message) if attachment.message else 0)
    return size


def _array(values: tuple[Any, ...], kind: pa.DataType) -> pa.Array:
    if values[0] is None and values.count(None) == len(values):
        return pa.nulls(len(values), kind)
    try:
        return pa.array(values, kind)
    except UnicodeError:  # half a surrogate pair, in a name from an archive or a store
        return pa.array([value and legible(value) for value in values], kind)
    except (OverflowError, pa.ArrowInvalid):  # a size that a damaged container made up
        return pa.array([value if value is not None and abs(value) < 1 << 62 else None for value in values], kind)
