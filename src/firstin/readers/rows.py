"""What a batch of reading gives: item rows in load order, a report for each container, and the files that failed."""

from itertools import chain
from typing import Any

import pyarrow as pa

from firstin.digests import NO_DIGESTS, Digests, digest_whole
from firstin.ledger.schema import FIELD_COUNT, STAGED
from firstin.mail.charsets import legible
from firstin.mail.fields import Normal, Part, is_whole, normalise_all, plausible
from firstin.model import Message, Problem, problem_of, problems_text
from firstin.readers.found import ContainerRead, Found

_NO_FIELDS = (None,) * FIELD_COUNT
_ROWS_IN_MEMORY = 8192
_RUN_LENGTH, _RUN_BYTES = 128, 8 << 20  # of messages that are normalised together

_Mail = tuple[Found, Digests, Message, str]  # and its format


class Rows:
    def __init__(self, algorithm: str) -> None:
        self.containers: list[ContainerRead] = []
        self.failures: dict[int, Problem] = {}  # by task: the file's rows do not count, and it is tried again
        self._algorithm = algorithm
        self._rows: list[tuple[Any, ...]] = []
        self._chunks: list[pa.RecordBatch] = []
        self._run: list[_Mail] = []
        self._run_bytes = 0

    def table(self) -> pa.Table:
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
        (task, *place), name, size, modified = found
        status = status or ("incomplete" if problem and problem.severity == "error" else "ok")
        modified, problems = plausible(modified), problem and problems_text([problem])
        described = (0, name, "file", format, size, modified, modified, status, problems, file_mode)
        self._rows.append((task, None, 0, *place, *described, *digests, *_NO_FIELDS))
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

    def _add_families(self, run: list[_Mail]) -> None:
        """If one of them raises, it alone is kept as a file that could not be read."""
        try:
            families = list(map(self._family, run, normalise_all([message for _, _, message, _ in run])))
        except Exception as error:
            if len(run) == 1:
                ((found, digests, _, format),) = run
                self.add_file(found, digests, problem_of(error), format=format)
            else:
                for one in run:
                    self._add_families([one])
        else:
            self._rows += chain.from_iterable(families)

    def _family(self, mail: _Mail, normal: Normal) -> list[tuple[Any, ...]]:
        ((task, *place), name, size, modified), digests, message, format = mail
        fields, modified = normal.fields, plausible(modified)
        date = plausible(message.sent or message.created) or modified if fields.sent is None else fields.sent
        status, problems = "ok" if normal.is_complete else "incomplete", problems_text(message.problems)
        described = (
            0,
            name or fields.subject or "",
            message.kind,
            format,
            size,
            modified,
            date,
            status,
            problems,
            None,
        )
        family = [(task, None, 0, *place, *described, *digests, *fields)]
        if normal.parts:
            self._add_parts(family, normal, 1)
        return family

    def _add_parts(self, family: list[tuple[Any, ...]], parent: Normal, depth: int) -> None:
        parent_row, top = len(family) - 1, family[0]
        for part in parent.parts:
            attachment, row = part.attachment, len(family)
            inner = attachment.message
            problems = [*([attachment.problem] if attachment.problem else []), *(inner.problems if inner else [])]
            size = len(attachment.data) if attachment.data is not None else inner and inner.size
            fields = part.normal.fields if part.normal else _NO_FIELDS
            name = legible(attachment.name) or fields[0] or ""
            status = "ok" if is_whole(part) else "incomplete" if part.digest else "failed"
            kind = inner.kind if inner else "file"
            described = (depth, name, kind, None, size, None, top[12], status, problems_text(problems), None)
            family.append((top[0], row - parent_row, row, *top[3:6], *described, *self._digests(part), *fields))
            if part.normal:
                self._add_parts(family, part.normal, depth + 1)

    def _digests(self, part: Part) -> Digests:
        """An attachment's `digest` is what it counts as in its parent's key."""
        data = part.attachment.data
        if data is None:
            return NO_DIGESTS._replace(digest=part.digest)
        plain, _, _, shown = digest_whole(data, self._algorithm, part.digest if part.is_exact else None)
        return Digests(plain, part.digest, None, shown)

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
