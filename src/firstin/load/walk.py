"""Walking a source, a stretch at a time, in any process.

No file is opened, no link is followed, and nothing that is found steers the walk.
"""

import os
import re
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

from firstin.folder import OWN_NAMES, Folder
from firstin.ledger.manifest import Source
from firstin.ledger.schema import SCAN
from firstin.load.sources import root_of
from firstin.load.waiting import IN_FLIGHT, Waiting
from firstin.model import Problem, problems_text

UNLISTED = "folder could not be listed"

_STRAY = Problem("error", "belongs to no custodian", "it lies beside the custodians' folders; add it with --custodian")
_SPECIAL = Problem("warning", "pipe, socket or device, not opened")
_JUNCTION = 0xA0000003  # Windows' IO_REPARSE_TAG_MOUNT_POINT
_OWN = {name.encode() for name in OWN_NAMES}
_MAILDIR_NAME = re.compile(rb"\d{9,}[._].*\.|.*[:;!]2,[A-Za-z]*$")
_MAILDIR_FLAGS = re.compile(rb"[:;!]2,[A-Za-z]*$")
_STRETCH_SECONDS = 0.2

Row = tuple[Any, ...]  # of schema.SCAN
_Subfolder = tuple[bytes, bool]  # its path, which ends with "/", and whether its parent is a Maildir


class Walk(NamedTuple):
    """What is still to be listed of a source, or a share of that."""

    source: Source
    root: bytes
    matter: os.stat_result
    left: Sequence[_Subfolder] = ((b"", False),)
    is_slow: bool = False

    @classmethod
    def of(cls, source: Source, folder: Folder) -> "Walk":
        return cls(source, root_of(source, folder), folder.path.stat())

    def stretch(self) -> tuple[pa.Table, "Walk"]:
        """Some rows, in no order, and the rest of the walk. Raises OSError if the source itself cannot be listed."""
        if self.source.kind == "file":
            name = os.fsencode(os.path.basename(self.source.path))
            return _table([_row(self.root, name, os.lstat(self.root + name))]), self._replace(left=())
        if self.source.kind == "strays":
            return _table([_noted(row[0], _STRAY) for row in self._listing(b"")[0]]), self._replace(left=())
        found: list[Row] = []
        left, is_slow = list(self.left), self.is_slow
        waiting, end = Waiting(), time.monotonic() + _STRETCH_SECONDS
        with ThreadPoolExecutor(IN_FLIGHT) as threads:
            while left:
                now = [left.pop() for _ in range(min(len(left), 16 * IN_FLIGHT if is_slow else 1))]
                for rows, folders in threads.map(self._visit, now) if is_slow else map(self._visit, now):
                    left += folders
                    found += rows
                is_slow = is_slow or waiting.is_most_of_the_time()
                if time.monotonic() > end:
                    break
        return _table(found), self._replace(left=left, is_slow=is_slow)

    def divided(self, parts: int) -> list["Walk"]:
        """Into at most so many; none, if nothing is left."""
        return [self._replace(left=self.left[part::parts]) for part in range(min(parts, len(self.left)))]

    def _visit(self, folder: _Subfolder) -> tuple[list[Row], list[_Subfolder]]:
        path, in_maildir = folder
        try:
            rows, names = self._listing(path)
        except OSError as error:
            if not path:
                raise
            return [_noted(path[:-1], Problem("error", UNLISTED, error.strerror or ""))], []
        if path.endswith((b"cur/", b"new/")):
            rows = _with_maildir_places(rows, path, in_maildir)
        is_maildir = len({b"cur", b"new", b"tmp"}.intersection(names)) > 1
        return rows, [(path + name + b"/", is_maildir) for name in names]

    def _listing(self, path: bytes) -> tuple[list[Row], list[bytes]]:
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
