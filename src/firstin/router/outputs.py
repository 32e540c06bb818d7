"""Where the answers go: one stream, or a file for each route."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from firstin.router.databases import file_mode, make_folder
from firstin.router.engine import Routed
from firstin.router.model import ROUTES


class OneStream:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def offsets(self) -> None:
        return None

    def write(self, batch: Routed, lines: Sequence[bytes]) -> None:
        # An unbuffered stream, as under `python -u`, may take only a part at a time.
        unwritten = memoryview(b"".join(lines))
        while unwritten:
            unwritten = unwritten[self._stream.write(unwritten) :]
        self._stream.flush()

    def close(self) -> None:
        """The stream is the caller's."""


class RouteFiles:
    """The files are only ever added to: earlier answers are the one record of effects that are committed."""

    def __init__(self, folder: Path, is_durable: bool) -> None:
        make_folder(folder)
        mode = file_mode(folder)
        self._files = [
            open(folder / f"{route}.jsonl", "a+b", opener=lambda path, flags: os.open(path, flags, mode))  # noqa: SIM115
            for route in ROUTES
        ]
        self._is_durable = is_durable
        self._ends: list[int] | None = None  # of this stream's last batch

    def offsets(self) -> list[int]:
        """Where the next answers will begin."""
        return [_end_line(file) for file in self._files]

    def write(self, batch: Routed, lines: Sequence[bytes]) -> None:
        offsets = batch.offsets or self._ends or self.offsets()
        self._ends = []
        for route, file, offset in zip(ROUTES, self._files, offsets, strict=True):
            data = b"".join(
                [line for line, verdict in zip(lines, batch.verdicts, strict=True) if verdict.route == route]
            )
            self._ends.append(offset + len(data))
            if data:
                file.write(_unwritten(file, offset, data) if batch.is_repeat else data)
                file.flush()
                if self._is_durable:
                    # The next commit forgets these answers.
                    os.fsync(file.fileno())

    def close(self) -> None:
        for file in self._files:
            file.close()


def _unwritten(file: BinaryIO, offset: int, data: bytes) -> bytes:
    """What a killed run left unwritten of the data that it was to write at this offset."""
    file.seek(offset)
    written = file.read(len(data))
    if written and data.startswith(written):
        return data[len(written) :]
    _end_line(file)
    return data


def _end_line(file: BinaryIO) -> int:
    """Keep half a line, left by a killed run, from spoiling the next answer. Returns the size of the file."""
    if size := file.seek(0, os.SEEK_END):
        file.seek(size - 1)
        if file.read(1) != b"\n":
            size += file.write(b"\n")
            file.flush()
    return size
