"""Reads compound files ([MS-CFB]): MSG files and OLE objects.

libolecf's binding does not give a storage's class id, which is part of an OLE object's content.
"""

from functools import lru_cache
from struct import Struct, unpack, unpack_from
from typing import Protocol

from firstin.errors import Unreadable

SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
HEADER = Struct("<8s16xHHHHH6xIIIIIIIII")  # 2.2; the first 109 sectors of the allocation table follow
ENTRY = Struct("<64sHBBIII16s20xIQ")  # 2.6.1
LAST_SECTOR, LIST_SECTOR, TABLE_SECTOR, END, FREE = 0xFFFFFFFA, 0xFFFFFFFC, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
STORAGE, STREAM, ROOT = 1, 2, 5
MINI_SECTOR, MINI_CUTOFF, IN_HEADER = 64, 4096, 109


class Sliceable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes: ...


class Compound:
    """Storages and streams are known by their number in the directory; the root is 0."""

    def __init__(self, data: Sliceable) -> None:
        head = data[:512]
        if not head.startswith(SIGNATURE):
            raise Unreadable("damaged", "not a compound file")
        if len(head) < 512:
            raise _cut()
        _, _, _, _, shift, _, _, tables, directory, _, _, self._mini_start, _, more, _ = HEADER.unpack_from(head)
        if shift not in (9, 12):
            raise Unreadable("damaged", "the compound file has an unknown sector size")
        self._data, self._unit = data, 1 << shift
        self._sectors = (len(data) - 1) >> shift
        self._size_mask = 0xFFFFFFFF if shift == 9 else (1 << 64) - 1  # old writers left the upper half unset
        # Streams may share sectors only in a damaged file, which must not be read without end.
        self._allowance = 4 * len(data) + (1 << 20)
        self._table = _numbers(self._whole_sectors(self._table_sectors(head, tables, more)))
        self._entries = list(ENTRY.iter_unpack(self._whole_sectors(self._chain(directory))))
        if not self._entries or self._entries[0][2] != ROOT:
            raise Unreadable("damaged", "the compound file has no root")
        self._placed = {0}
        self._children: dict[int, dict[str, int]] = {}
        self._mini: tuple[bytes, tuple[int, ...]] | None = None

    def is_cut(self) -> bool:
        """Whether a chain leads past the end of the file."""
        last = self._sectors
        if self._table[last : last + 1] in ((), (FREE,)):
            return False
        return any(last <= following <= LAST_SECTOR for following in self._table[:last])

    def children(self, storage: int) -> dict[str, int]:
        if storage in self._children:
            return self._children[storage]
        entries, placed, found = self._entries, self._placed, {}
        waiting = [entries[storage][6]]
        for number in waiting:
            if number == FREE:
                continue
            if number >= len(entries) or number in placed:
                raise Unreadable("damaged", "the compound file's directory is broken")
            placed.add(number)
            entry = entries[number]
            found[_name(entry[0], entry[1])] = number
            waiting += entry[4:6]
        self._children[storage] = found
        return found

    def is_storage(self, number: int) -> bool:
        return bool(self._entries[number][2] == STORAGE)

    def class_id(self, storage: int) -> bytes:
        return bytes(self._entries[storage][7])

    def read(self, stream: int) -> bytes:
        entry = self._entries[stream]
        start, size = entry[8], entry[9] & self._size_mask
        if entry[2] != STREAM:
            raise Unreadable("damaged", "a stream of the compound file is missing")
        if size >= MINI_CUTOFF:
            return self._gather(self._data, self._table, self._unit, 1, start, size)
        if not size:
            return b""
        mini, table = self._mini or self._read_mini()
        return self._gather(mini, table, MINI_SECTOR, 0, start, size)

    def _read_mini(self) -> tuple[bytes, tuple[int, ...]]:
        start, size = self._entries[0][8:]
        mini = self._gather(self._data, self._table, self._unit, 1, start, size & self._size_mask)
        self._mini = mini, _numbers(self._whole_sectors(self._chain(self._mini_start)))
        return self._mini

    def _gather(self, data: Sliceable, table: tuple[int, ...], unit: int, skip: int, start: int, size: int) -> bytes:
        if size > len(data):
            raise _cut()
        self._allowance -= size
        if self._allowance < 0:
            raise Unreadable("damaged", "the streams of the compound file overlap")
        count = -(-size // unit)
        if count == 1 or table[start : start + count - 1] == tuple(range(start + 1, start + count)):
            content = data[(start + skip) * unit : (start + skip) * unit + size]
        else:
            chain = _follow(table, start, count)
            if len(chain) < count:
                raise Unreadable("damaged", "a stream of the compound file ends early")
            content = b"".join([data[(sector + skip) * unit : (sector + skip + 1) * unit] for sector in chain])[:size]
        if len(content) < size:
            raise _cut()
        return content

    def _chain(self, start: int) -> list[int]:
        return _follow(self._table, start, self._sectors + 1)

    def _whole_sectors(self, sectors: list[int]) -> bytes:
        data, unit = self._data, self._unit
        content = b"".join([data[(sector + 1) * unit : (sector + 2) * unit] for sector in sectors])
        if len(content) < len(sectors) * unit:
            raise _cut()
        return content

    def _table_sectors(self, head: bytes, count: int, more: int) -> list[int]:
        if count > self._sectors:
            raise _cut()
        sectors = list(unpack_from(f"<{min(count, IN_HEADER)}I", head, HEADER.size))
        while len(sectors) < count and more <= LAST_SECTOR:
            *listed, more = _numbers(self._whole_sectors([more]))
            sectors += listed
        return [sector for sector in sectors[:count] if sector <= LAST_SECTOR]


@lru_cache(maxsize=4096)  # MSG files use the same few names again and again
def _name(written: bytes, size: int) -> str:
    return written[: size - 2].decode("utf-16-le", "backslashreplace")


def _follow(table: tuple[int, ...], sector: int, most: int) -> list[int]:
    chain = []
    for _ in range(most):
        if sector > LAST_SECTOR:
            break
        if sector >= len(table):
            raise Unreadable("damaged", "a chain of sectors leaves the compound file")
        chain.append(sector)
        sector = table[sector]
    if len(set(chain)) < len(chain):
        raise Unreadable("damaged", "a chain of sectors loops")
    return chain


def _numbers(data: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(data) // 4}I", data)


def _cut() -> Unreadable:
    return Unreadable("cut short", "the compound file ends before its content does")
