"""A store's bytes, read by position. A memory map would kill the process if the file shrank."""

import os
from io import BufferedRandom, BufferedReader, FileIO
from typing import IO, Any

from firstin.errors import Unreadable
from firstin.readers.pst.layout import HEADER_SIZE

_recent: dict[tuple[object, ...], dict[str, Any]] = {}


class StoreFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        is_file = isinstance(stream, BufferedReader | BufferedRandom | FileIO)
        self._descriptor = stream.fileno() if is_file and hasattr(os, "pread") else None
        self.head = self.read(0, min(self.size, HEADER_SIZE))
        # What is costly to work out is kept for the next span that this process reads of the same, unchanged file.
        self.kept: dict[str, Any] = {}
        if is_file:
            status = os.fstat(stream.fileno())
            key = (status.st_dev, status.st_ino, self.size, status.st_mtime_ns, status.st_ctime_ns, self.head)
            self.kept = _recent.get(key, self.kept)
            _recent.clear()
            _recent[key] = self.kept

    def read(self, offset: int, size: int) -> bytes:
        if offset >= self.size:
            data = b""
        elif self._descriptor is not None:
            data = os.pread(self._descriptor, size, offset)
        else:
            self._stream.seek(offset)
            data = self._stream.read(size)
        if len(data) < size:
            raise Unreadable("cut short", "a part lies past the end of the store")
        return data
