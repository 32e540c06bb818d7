"""What a node's data holds: a heap, and on it a B-tree, a list of properties or a table ([MS-PST] 2.3)."""

from collections.abc import Iterator
from functools import lru_cache
from struct import Struct, error, iter_unpack

from firstin.readers.mapi.properties import damaged
from firstin.readers.pst.store import Store, Subnodes

PROPERTY_LIST, TABLE = 0xBC, 0x7C
_HEAP, _TREE = 0xEC, 0xB5
_TREE_HEADER = Struct("<4BI")  # type, key size, value size, levels, root
_TABLE_HEADER = Struct("<xB4xHHII4x")  # columns, end of cells, row size, row index, rows
_MOST_ROWS = 100_000
_SHORT = Struct("<H").unpack_from


class Heap:
    def __init__(self, store: Store, data_block: int, subnode_block: int, content: int) -> None:
        self.store, self._subnode_block = store, subnode_block
        self._ids = store.leaves(data_block)
        self._subnodes: Subnodes | None = None
        self._later: dict[int, tuple[bytes, tuple[int, ...]]] = {}
        first, self._edges = self._block(0)
        self._first, self._first_end = first, min(len(self._edges) << 5, 1 << store.layout.heap_shift)
        if len(first) < 12 or first[2] != _HEAP or first[3] != content:
            raise damaged("a node does not hold what its kind should")
        self.root = self.get(int.from_bytes(first[4:8], "little"))

    def subnodes(self) -> Subnodes:
        if self._subnodes is None:
            self._subnodes = self.store.subnodes(self._subnode_block)
        return self._subnodes

    def subnode(self, node_id: int) -> tuple[int, int]:
        found = self.subnodes().get(node_id)
        if found is None:
            raise damaged("a subnode is missing")
        return found

    def get(self, where: int) -> bytes:
        """An allocation of the heap or, where the id has a node type, a subnode's data."""
        if where & 0x1F:
            return self.store.data(self.subnode(where)[0])
        if 0 < where < self._first_end:  # most heaps have one block
            return self._first[self._edges[(where >> 5) - 1] : self._edges[where >> 5]]
        if not where:
            return b""
        number, position = divmod(where >> 5, 1 << self.store.layout.heap_shift - 5)
        if number not in self._later:
            self._later[number] = self._block(number)
        data, edges = self._later[number]
        if not 0 < position < len(edges):
            raise damaged("a value lies outside its heap")
        return data[edges[position - 1] : edges[position]]

    def records(self, header: bytes, key_size: int) -> tuple[bytes, int]:
        """The records of a B-tree on the heap, end to end, and the size of one."""
        kind, own_key_size, value_size, levels, root = _TREE_HEADER.unpack_from(header.ljust(8, b"\0"))
        if kind != _TREE or own_key_size != key_size or levels > 8 or root & 0x1F:
            raise damaged("a heap's index is malformed")
        data = self.get(root)
        for _ in range(levels):
            below = [where for (where,) in iter_unpack(f"<{key_size}xI", _whole(data, key_size + 4))]
            if len(set(below)) < len(below) or any(where & 0x1F for where in below):
                raise damaged("a heap's index loops")
            data = b"".join(map(self.get, below))
        return _whole(data, key_size + value_size), key_size + value_size

    def _block(self, number: int) -> tuple[bytes, tuple[int, ...]]:
        """A block, and the edges between its allocations."""
        data = self.store.block(self._ids[number]) if number < len(self._ids) else b""
        try:
            (page_map,) = _SHORT(data)
            edges = _shorts(_SHORT(data, page_map)[0] + 1).unpack_from(data, page_map + 4)
        except error:
            raise damaged("a heap is malformed") from None
        if edges[-1] > page_map or sorted(edges) != list(edges):
            raise damaged("a heap is malformed")
        return data, edges


class Table(Heap):
    def __init__(self, store: Store, data_block: int, subnode_block: int) -> None:
        super().__init__(store, data_block, subnode_block, TABLE)
        if len(self.root) < _TABLE_HEADER.size:
            raise damaged("a table is malformed")
        self._width, self._flags_at, self._row_size, index, self._rows = _TABLE_HEADER.unpack_from(self.root)
        self._index, self._record_size = self.records(self.get(index), 4)

    def row_ids(self) -> list[int]:
        """In rising order. In a folder's tables and a table of attachments, they are node ids."""
        return [row_id for (row_id,) in iter_unpack(f"<I{self._record_size - 4}x", self._index)]

    def rows(self, wanted: frozenset[int]) -> Iterator[dict[int, tuple[int, int | bytes]]]:
        """Each row's wanted cells, by property id: the type, and the cell as a number or, if wider, as bytes."""
        size, count = self._row_size, len(self._index) // self._record_size
        if not count:
            return
        if count > _MOST_ROWS:
            raise damaged("a table lists more recipients than any message has")
        described = self.root[_TABLE_HEADER.size : _TABLE_HEADER.size + 8 * self._width]
        if len(described) < 8 * self._width:
            raise damaged("a table is malformed")
        cells, columns = _row_plan(described, self._flags_at, size, wanted)
        for block in self._row_blocks():  # no row spans two
            for row in cells.iter_unpack(block[: len(block) - len(block) % size]):
                flags = int.from_bytes(row[-1])
                yield {tag: (kind, row[at]) for tag, kind, at, flag in columns if flags & flag}
                count -= 1
                if not count:
                    return
        raise damaged("a table has fewer rows than it lists")

    def _row_blocks(self) -> Iterator[bytes]:
        if self._rows & 0x1F:
            return map(self.store.block, self.store.leaves(self.subnode(self._rows)[0]))
        return iter([self.get(self._rows)])


@lru_cache(maxsize=256)
def _row_plan(
    described: bytes, flags_at: int, size: int, wanted: frozenset[int]
) -> tuple[Struct, list[tuple[int, int, int, int]]]:
    """How to unpack a row's wanted cells and then its flags; and each cell's id, type, place and flag."""
    columns: list[tuple[int, int, int, int]] = []
    code, end, flag_count = "<", 0, 8 * (size - flags_at)
    for kind, tag, start, width, bit in sorted(iter_unpack("<HHHBB", described), key=lambda column: column[2]):
        if tag in wanted:
            if start < end or start + width > flags_at or bit >= flag_count:
                raise damaged("a table's columns lie outside its rows")
            code += f"{start - end}x" + {1: "B", 2: "H", 4: "I"}.get(width, f"{width}s")
            columns.append((tag, kind, len(columns), 1 << flag_count - 1 - bit))
            end = start + width
    if flag_count <= 0:
        raise damaged("a table is malformed")
    return Struct(f"{code}{flags_at - end}x{size - flags_at}s"), columns


@lru_cache(maxsize=512)
def _shorts(count: int) -> Struct:
    return Struct(f"<{count}H")


def _whole(data: bytes, size: int) -> bytes:
    if len(data) % size:
        raise damaged("a heap's index is malformed")
    return data
