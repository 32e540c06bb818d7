"""Listing a source. No file is opened, no link is followed, and nothing that is found steers the scan."""

import os
import re
import stat
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from firstin.folder import OWN_NAMES, Folder
from firstin.ledger.manifest import Source
from firstin.ledger.schema import SCAN
from firstin.load.sources import root_of
from firstin.load.waiting import IN_FLIGHT, Waiting
from firstin.model import Problem, problems_text
from firstin.progress import Progress

UNLISTED = "folder could not be listed"

_STRAY = Problem("error", "belongs to no custodian", "it lies beside the custodians' folders; add it with --custodian")
_SPECIAL = Problem("warning", "pipe, socket or device, not opened")
_JUNCTION = 0xA0000003  # Windows' IO_REPARSE_TAG_MOUNT_POINT
_OWN = {name.encode() for name in OWN_NAMES}
_MAILDIR_NAME = re.compile(rb"\d{9,}[._].*\.|.*[:;!]2,[A-Za-z]*$")
_MAILDIR_FLAGS = re.compile(rb"[:;!]2,[A-Za-z]*$")
_ROWS_IN_MEMORY = 1 << 16

Row = tuple[Any, ...]  # of schema.SCAN
_Subfolder = tuple[bytes, bool]  # its path, which ends with "/", and whether its parent is a Maildir


def scan(source: Source, folder: Folder, progress: Progress) -> pa.Table:
    """All that is in the source, by path. Raises OSError if the source itself cannot be listed."""
    root = root_of(source, folder)
    if source.kind == "file":
        name = os.fsencode(os.path.basename(source.path))
        return _table([_row(root, name, os.lstat(root + name))])
    walk = _Walk(root, folder.path.stat())
    if source.kind == "strays":
        return _table([_noted(row[0], _STRAY) for row in walk.listing(b"")[0]]).sort_by("path")
    chunks: list[pa.Table] = []
    rows: list[Row] = []
    for found in walk.everything():
        progress.advance(len(found))
        rows += found
        if len(rows) > _ROWS_IN_MEMORY:
            chunks.append(_table(rows))
            rows = []
    # Bytes of UTF-8 sort as their code points do.
    return _with_companions(_with_distinct_places(pa.concat_tables([*chunks, _table(rows)]).sort_by("path")))


class _Walk(NamedTuple):
    root: bytes
    matter: os.stat_result

    def everything(self) -> Iterator[list[Row]]:
        """Each folder's rows, in no order."""
        waiting, left = Waiting(), [(b"", False)]
        with ThreadPoolExecutor(IN_FLIGHT) as threads:
            is_slow = False
            while left:
                now = [left.pop() for _ in range(min(len(left), 16 * IN_FLIGHT if is_slow else 1))]
                for rows, folders in threads.map(self._visit, now) if is_slow else map(self._visit, now):
                    left += folders
                    yield rows
                is_slow = is_slow or waiting.is_most_of_the_time()

    def _visit(self, folder: _Subfolder) -> tuple[list[Row], list[_Subfolder]]:
        path, in_maildir = folder
        try:
            rows, names = self.listing(path)
        except OSError as error:
            if not path:
                raise
            return [_noted(path[:-1], Problem("error", UNLISTED, error.strerror or ""))], []
        if path.endswith((b"cur/", b"new/")):
            rows = _with_maildir_places(rows, path, in_maildir)
        is_maildir = len({b"cur", b"new", b"tmp"}.intersection(names)) > 1
        return rows, [(path + name + b"/", is_maildir) for name in names]

    def listing(self, path: bytes) -> tuple[list[Row], list[bytes]]:
        """One folder's rows, and the names of the folders in it."""
        rows, folders = [], []
        own = _OWN if os.path.samestat(os.stat(self.root + path), self.matter) else ()
        with os.scandir(self.root + path) as entries:
            for entry in entries:
                name = entry.name
                if name in own:
                    continue
                try:
                    info = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                except OSError:  # reading it will fail too, and say why
                    rows.append((path + name, 0, 0, 0, None, None, None))
                    continue
                if stat.S_ISREG(info.st_mode):
                    rows.append((path + name, info.st_size, info.st_mtime_ns, info.st_ctime_ns, None, None, None))
                elif stat.S_ISDIR(info.st_mode) and getattr(info, "st_reparse_tag", 0) != _JUNCTION:
                    folders.append(name)
                else:
                    rows.append(_row(self.root, path + name, info))
        return rows, folders


def _row(root: bytes, path: bytes, info: os.stat_result) -> Row:
    if stat.S_ISREG(info.st_mode):
        return (path, info.st_size, info.st_mtime_ns, info.st_ctime_ns, None, None, None)
    if stat.S_ISLNK(info.st_mode) or stat.S_ISDIR(info.st_mode):
        target = os.readlink(root + path).decode("utf-8", "backslashreplace")
        return _noted(path, Problem("warning", "link, not followed", target))
    return _noted(path, _SPECIAL)


def _noted(path: bytes, problem: Problem) -> Row:
    return (path, 0, 0, 0, None, None, problems_text([problem]))


def _table(rows: list[Row]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(SCAN)
    try:
        return pa.table(list(map(pa.array, columns, SCAN.types)), schema=SCAN)
    except OverflowError:  # a time after the year 2262
        return _table([(*row[:2], *(max(min(time, 1 << 62), -1 << 62) for time in row[2:4]), *row[4:]) for row in rows])


def _with_maildir_places(rows: list[Row], path: bytes, in_maildir: bool) -> list[Row]:
    """A message moves from new/ to cur/ and gains flags, and is still the same message."""
    if path[-5:-4] not in (b"", b"/"):
        return rows
    return [
        (*row[:4], path[:-4] + b"\0" + _MAILDIR_FLAGS.sub(b"", row[0][len(path) :]), *row[5:])
        if in_maildir or _MAILDIR_NAME.match(row[0], len(path))
        else row
        for row in rows
    ]


def _with_distinct_places(table: pa.Table) -> pa.Table:
    """Should new/ and cur/ both hold a message of one name, the second is known by its whole path."""
    places = table["place"]
    if pc.count_distinct(places).as_py() == len(places) - places.null_count:
        return table
    seen: set[bytes | None] = set()
    distinct = []
    for place, path in zip(places.to_pylist(), table["path"].to_pylist(), strict=True):
        distinct.append(path if place and place in seen else place)
        seen.add(place)
    return table.set_column(SCAN.get_field_index("place"), "place", pa.array(distinct, pa.binary()))


def _with_companions(table: pa.Table) -> pa.Table:
    """Hand `Attachments/N/PART/NAME` to `Messages/N.partial.emlx`, as part of which it is read."""
    if not pc.any(pc.ends_with(table["path"], ".partial.emlx")).as_py():
        return table
    rows = {row["path"]: row for row in table.to_pylist()}
    for path, row in list(rows.items()):
        found = re.fullmatch(rb"(.*/)?Attachments/([^/]+)/[^/]+/[^/]+", path, re.DOTALL)
        message = found and rows.get(b"%bMessages/%b.partial.emlx" % (found[1] or b"", found[2]))
        if message and not message["problem"] and not row["problem"]:
            message["companions"] = [*(message["companions"] or []), path]
            message["ctime_ns"] ^= zlib.crc32(repr(rows.pop(path)).encode())  # a change to it changes the message
    return pa.Table.from_pylist(list(rows.values()), SCAN)
