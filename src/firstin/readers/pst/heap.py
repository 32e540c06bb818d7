"""What a node's data holds: a heap, and on it a B-tree, a list of properties or a table ([MS-PST] 2.3)."""

from collections.abc import Container, Iterator
from struct import Struct, iter_unpack

from firstin.readers.mapi.properties import damaged
from firstin.readers.pst.store import Store, Subnodes

PROPERTY_LIST, TABLE = 0xBC, 0x7C
_HEAP, _TREE = 0xEC, 0xB5
_TREE_HEADER = Struct("<4BI")  # type, key size, value size, levels, root
_TABLE_HEADER = Struct("<xB4xHHII4x")  # columns, end of cells, row size, row index, rows
_MOST_ROWS = 100_000
_PAIR = Struct("<HH").unpack_from


class Heap:
    def __init__(self, store: Store, data_block: int, subnode_block: int, content: int) -> None:
        self.store, self._subnode_block = store, subnode_block
        self._ids = store.leaves(data_block)
        self._blocks: dict[int, tuple[bytes, int, int]] = {}
        self._subnodes: Subnodes | None = None
        self._shift = store.layout.heap_shift
        first = self._block(0)[0]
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
        if not where:
            return b""
        number = where >> self._shift
        data, page_map, count = self._blocks.get(number) or self._block(number)
        position = (where ^ number << self._shift) >> 5
        if 0 < position <= count:
            start, end = _PAIR(data, page_map + 2 + 2 * position)
            if start <= end <= page_map:
                return data[start:end]
        raise damaged("a value lies outside its heap")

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

    def _block(self, number: int) -> tuple[bytes, int, int]:
        data = self.store.block(self._ids[number]) if number < len(self._ids) else b""
        page_map = int.from_bytes(data[:2], "little")
        count = int.from_bytes(data[page_map : page_map + 2], "little")
        if page_map + 6 + 2 * count > len(data):
            raise damaged("a heap is malformed")
        found = self._blocks[number] = data, page_map, count
        return found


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

    def rows(self, wanted: Container[int]) -> Iterator[dict[int, tuple[int, int | bytes]]]:
        """Each row's wanted cells, by property id: the type, and the cell as a number or, if wider, as bytes."""
        size, flags_at, count = self._row_size, self._flags_at, len(self._index) // self._record_size
        if not count:
            return
        if count > _MOST_ROWS:
            raise damaged("a table lists more recipients than any message has")
        described = self.root[_TABLE_HEADER.size : _TABLE_HEADER.size + 8 * self._width]
        if len(described) < 8 * self._width or not size:
            raise damaged("a table is malformed")
        columns = [
            (tag, kind, start, start + width, flags_at + (bit >> 3), 0x80 >> (bit & 7))
            for kind, tag, start, width, bit in iter_unpack("<HHHBB", described)
            if tag in wanted
        ]
        if any(column[3] > size or column[4] >= size for column in columns):
            raise damaged("a table's columns lie outside its rows")
        for block in self._row_blocks():  # no row spans two
            for at in range(0, len(block) - size + 1, size):
                row = block[at : at + size]
                yield {
                    tag: (kind, int.from_bytes(row[start:end], "little") if end - start <= 4 else row[start:end])
                    for tag, kind, start, end, flag_at, flag in columns
                    if row[flag_at] & flag
                }
                count -= 1
                if not count:
                    return
        raise damaged("a table has fewer rows than it lists")

    def _row_blocks(self) -> Iterator[bytes]:
        if self._rows & 0x1F:
            return map(self.store.block, self.store.leaves(self.subnode(self._rows)[0]))
        return iter([self.get(self._rows)])


def _whole(data: bytes, size: int) -> bytes:
    if len(data) % size:
        raise damaged("a heap's index is malformed")
    return data
