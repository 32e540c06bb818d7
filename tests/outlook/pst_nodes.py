"""The lower layer of the store writer: blocks, the two indexes and the header ([MS-PST] 2.2)."""

import zlib
from struct import pack, pack_into

from firstin.readers.mapi.checksum import checksum
from firstin.readers.pst.encoding import FORWARD, cycle

ENCODINGS = ("none", "permute", "cyclic")
BLOCK_INDEX, NODE_INDEX = 0x80, 0x81


class NodeWriter:
    """Writes each index leaf as it fills, so that memory holds one entry a leaf."""

    def __init__(self, file, variant, encoding):
        self.file, self.encoding = file, ENCODINGS.index(encoding)
        self.ansi, self.large = variant == "ansi", variant == "ost4k"
        self.version = {"ansi": 14, "unicode": 23, "ost4k": 36}[variant]
        self.id = "I" if self.ansi else "Q"
        self.page_size, self.room, self.align = (
            (4096, 4056, 512) if self.large else (512, 496 if self.ansi else 488, 64)
        )
        self.trailer = 24 if self.large else 12 if self.ansi else 16
        self.block_size = (65536 if self.large else 8192) - self.trailer
        self.next_block = self.next_page = 4
        self.leaves = {BLOCK_INDEX: [], NODE_INDEX: []}
        self.open = {BLOCK_INDEX: [], NODE_INDEX: []}
        # Outlook reuses freed pages, so that the top of an index can lie anywhere. Ours takes room near the start,
        # which lets a store that is cut short still be opened.
        first = 0x23000 if self.large else 0x4800
        self.spare = [first + number * self.page_size for number in range(16)]
        self.at = self.spare[-1] + self.page_size
        file.write(bytes(self.at))

    def block(self, data, internal=False):
        block_id = self.next_block | (2 if internal else 0)
        self.next_block += 4
        if self.encoding and not internal:
            data = data.translate(FORWARD) if self.encoding == 1 else cycle(data, block_id)
        full = len(data)
        if self.large and full > 512 and len(packed := zlib.compress(data, 1)) < full:
            data = packed
        size, signature = len(data), _signature(self.at, block_id)
        if self.ansi:
            trailer = pack("<HHII", size, signature, block_id, checksum(data))
            entry = pack("<IIHH", block_id, self.at, size, 2)
        else:
            trailer = pack("<HHIQ", size, signature, checksum(data), block_id)
            entry = pack("<QQHH4x", block_id, self.at, size, 2)
        if self.large:
            trailer += pack("<HH4x", 2, full)
            entry = pack("<QQHHH2x", block_id, self.at, size, full, 2)
        self.at += self.file.write(data + bytes(-(size + self.trailer) % self.align) + trailer)
        self._enter(BLOCK_INDEX, block_id, entry)
        return block_id

    def data(self, data):
        return self.tree([data[at : at + self.block_size] for at in range(0, len(data), self.block_size)])

    def tree(self, pieces):
        blocks = [(self.block(piece), len(piece)) for piece in pieces]
        level, most = 1, (self.block_size - 8) // (4 if self.ansi else 8)
        while len(blocks) > 1:
            groups, blocks = chunks(blocks, most), []
            for group in groups:
                ids, size = [block_id for block_id, _ in group], sum(size for _, size in group)
                blocks.append(
                    (self.block(pack(f"<BBHI{len(ids)}{self.id}", 1, level, len(ids), size, *ids), True), size)
                )
            level += 1
        return blocks[0][0]

    def subnodes(self, nodes):
        """From {node id: (data block, subnode block)}."""
        rows, level = [(node_id, *blocks) for node_id, blocks in sorted(nodes.items())], 0
        while rows:
            groups, rows = chunks(rows, 340), []
            for group in groups:
                head = pack("<BBH" if self.ansi else "<BBH4x", 2, level, len(group))
                body = b"".join(pack(f"<{len(row)}{self.id}", *row) for row in group)
                rows.append((group[0][0], self.block(head + body, True)))
            if len(rows) == 1:
                return rows[0][1]
            level += 1
        return 0

    def node(self, node_id, data, subnodes, parent):
        """Ids must rise, until `end_leaf` starts another run."""
        self._enter(NODE_INDEX, node_id, pack("<4I" if self.ansi else "<3QI4x", node_id, data, subnodes, parent))

    def end_leaf(self, index, early=False):
        if entries := self.open[index]:
            self.leaves[index].append(self._page(index, 0, entries, early))
            self.open[index] = []

    def finish(self):
        roots = [*self._root(NODE_INDEX), *self._root(BLOCK_INDEX)]
        header = bytearray(512 if self.ansi else 564)
        pack_into("<4s4x2sHHBB", header, 0, b"!BDN", b"SO" if self.large else b"SM", self.version, 19, 1, 1)
        if self.ansi:
            pack_into("<II", header, 24, self.next_block, self.next_page)
            pack_into("<I12x4I", header, 168, self.at, *roots)
            pack_into("<BB", header, 460, 0x80, self.encoding)
        else:
            pack_into("<Q", header, 32, self.next_page)
            pack_into("<Q24x4Q", header, 184, self.at, *roots)
            pack_into("<BB2xQ", header, 512, 0x80, self.encoding, self.next_block)
            pack_into("<I", header, 524, checksum(header[8:524]))
        pack_into("<I", header, 4, checksum(header[8:479]))
        self.file.seek(0)
        self.file.write(header)

    def _enter(self, index, key, entry):
        self.open[index].append((key, entry))
        if len(self.open[index]) == self.room // len(entry):
            self.end_leaf(index)

    def _root(self, index):
        self.end_leaf(index, early=True)
        pages, level = sorted(self.leaves[index]), 1
        while len(pages) > 1:
            entries = [(page[0], pack(f"<3{self.id}", *page)) for page in pages]
            groups = chunks(entries, self.room // len(entries[0][1]))
            pages = [self._page(index, level, group, len(groups) < 6) for group in groups]
            level += 1
        return pages[0][1:]

    def _page(self, index, level, entries, early):
        page_id, width = self.next_page, len(entries[0][1])
        self.next_page += 1
        page = b"".join(entry for _, entry in entries).ljust(self.room, b"\0")
        counts = "<HHBB10x" if self.large else "<4B" if self.ansi else "<4B4x"
        page += pack(counts, len(entries), self.room // width, width, level)
        if early and self.spare:
            at = self.spare.pop(0)
        else:
            at = self.at + self.file.write(bytes(-self.at % self.page_size))
            self.at = at + self.page_size
        check = pack("<II", page_id, checksum(page)) if self.ansi else pack("<IQ", checksum(page), page_id)
        page = (page + pack("<BBH", index, index, _signature(at, page_id)) + check).ljust(self.page_size, b"\0")
        if at == self.file.tell():
            self.file.write(page)
        else:
            self.file.seek(at)
            self.file.write(page)
            self.file.seek(self.at)
        return entries[0][0], page_id, at


def chunks(items, size):
    return [items[at : at + size] for at in range(0, len(items), size)]


def _signature(at, block_id):
    mixed = (at ^ block_id) & 0xFFFFFFFF
    return (mixed >> 16 ^ mixed) & 0xFFFF
