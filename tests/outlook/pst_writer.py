"""Writes PST and OST files ([MS-PST]), for tests and benchmarks only.

libpff and readpst read them. They have no allocation maps, so they are not for Outlook.
"""

from array import array
from itertools import accumulate
from struct import pack

from firstin.readers.mapi import tags
from firstin.readers.mapi.ole import write_compound
from firstin.readers.mapi.tags import BINARY, BOOLEAN, LONG, MULTIPLE, OBJECT, STRING8, UNICODE
from tests.outlook.properties import Described, describe, name_streams
from tests.outlook.pst_nodes import NODE_INDEX, NodeWriter, chunks

TOP = "Top of Personal Folders"
ROOT_FOLDER, FIRST_FOLDER, FIRST_MESSAGE = 0x122, 0x8022, 0x200024
ROW_ID, ROW_VERSION = 0x67F2, 0x67F3
LARGEST_ALLOCATION = 3580


def write_pst(
    path,
    messages,
    *,
    variant="unicode",
    encoding="permute",
    code_page=None,
    password=0,
    unlisted=(),
    absent=(),
    hidden=(),
):
    """Write (folder path, Message) pairs as they come. Folders lie under TOP; `node_id(n)` is the nth message's id.

    `variant` is ansi, unicode or ost4k, and `encoding` none, permute or cyclic. `unlisted`, `absent` and `hidden` hold
    the positions of messages that no folder lists, that only a folder lists, and that are configuration entries.
    """
    code_page = code_page or (1252 if variant == "ansi" else None)
    with open(path, "wb", buffering=1 << 20) as file:
        out = NodeWriter(file, variant, encoding)
        folders = {(): _Folder(ROOT_FOLDER, ROOT_FOLDER)}
        top = _folder(folders, (TOP,))
        for position, (folder_path, message) in enumerate(messages):
            folder = _folder(folders, (TOP, *filter(None, folder_path.split("/"))))
            number = node_id(position) + (4 if position in hidden else 0)
            if position not in absent:
                out.node(number, *_message(out, describe(message, code_page)), folder.id)
            if position not in unlisted:
                (folder.hidden if position in hidden else folder.messages).append(number)
        out.end_leaf(NODE_INDEX, early=True)

        def text(value):
            return (STRING8, value.encode(f"cp{code_page}")) if code_page else (UNICODE, value.encode("utf-16-le"))

        store = {
            0x0FF9: (BINARY, bytes(range(16))),
            tags.DISPLAY_NAME: text("Personal Folders"),
            0x35DF: (LONG, 0x01),
            0x35E0: (BINARY, pack("<4x16sI", bytes(range(16)), top.id)),
            0x67FF: (LONG, password),
        }
        name_map = {1: (LONG, 251), **{tag: (BINARY, data) for tag, data in name_streams().items()}}
        nodes = [(0x21, *_properties(out, store), 0), (0x61, *_properties(out, name_map), 0)]
        for names, folder in folders.items():
            properties = {
                tags.DISPLAY_NAME: text(names[-1] if names else ""),
                0x3602: (LONG, len(folder.messages)),
                0x3603: (LONG, 0),
                0x360A: (BOOLEAN, int(bool(folder.folders))),
            }
            nodes.append((folder.id, *_properties(out, properties), folder.parent))
            for kind, listed in ((0x0D, folder.folders), (0x0E, folder.messages), (0x0F, folder.hidden)):
                nodes.append((folder.id & ~0x1F | kind, *_table(out, listed), 0))
        for node in sorted(nodes):
            out.node(*node)
        out.finish()


def node_id(position):
    return FIRST_MESSAGE + 32 * position


class _Folder:
    def __init__(self, number, parent):
        self.id, self.parent = number, parent
        self.folders, self.messages, self.hidden = array("I"), array("I"), array("I")


def _folder(folders, names):
    if names not in folders:
        parent = _folder(folders, names[:-1])
        folders[names] = _Folder(FIRST_FOLDER + 32 * (len(folders) - 1), parent.id)
        parent.folders.append(folders[names].id)
    return folders[names]


class _Heap:
    """A heap on a node (2.3.1), and the node's subnodes, which hold what is too large for it."""

    def __init__(self, out, subnodes=None):
        self.out, self.subnodes = out, subnodes or {}
        self.blocks, self.used = [[]], 0

    def add(self, data):
        if self.used + len(data) + 80 > self.out.block_size:
            self.blocks.append([])
            self.used = 0
        self.blocks[-1].append(data)
        self.used += len(data) + 2
        return (len(self.blocks) - 1) << (19 if self.out.large else 16) | len(self.blocks[-1]) << 5

    def subnode(self, data, subnodes=0, kind=0x1F):
        number = (0x400 + len(self.subnodes)) << 5 | kind
        self.subnodes[number] = data, subnodes
        return number

    def value(self, kind, value):
        if isinstance(value, int):
            return value
        if kind == OBJECT and isinstance(value, Described):
            value = pack("<II", self.subnode(*_message(self.out, value), kind=0x04), 0)
        elif kind == OBJECT:
            data = write_compound(value) + bytes(512)  # with slack, as Outlook leaves it
            value = pack("<II", self.subnode(self.out.data(data)), len(data))
        elif kind & MULTIPLE:
            starts = list(accumulate(map(len, value), initial=4 + 4 * len(value)))[:-1]
            value = pack(f"<{1 + len(value)}I", len(value), *starts) + b"".join(value)
        if len(value) > LARGEST_ALLOCATION:
            return self.subnode(self.out.data(value))
        return self.add(value) if value else 0

    def tree(self, key_size, value_size, records):
        """A B-tree on the heap (2.3.2), from sorted records."""
        levels = top = 0
        while records:
            groups = chunks(records, LARGEST_ALLOCATION // len(records[0]))
            places = [self.add(b"".join(group)) for group in groups]
            if len(places) == 1:
                top = places[0]
                break
            records = [group[0][:key_size] + pack("<I", place) for group, place in zip(groups, places, strict=True)]
            levels += 1
        return self.add(pack("<4BI", 0xB5, key_size, value_size, levels, top))

    def finish(self, client, root):
        pieces = []
        for number, parts in enumerate(self.blocks):
            head = pack("<BBI4x", 0xEC, client, root) if not number else bytes(64 if number % 128 == 8 else 0)
            ends = list(accumulate(map(len, parts), initial=2 + len(head)))
            padding = bytes(ends[-1] % 2)
            page_map = pack(f"<{2 + len(ends)}H", len(parts), 0, *ends)
            pieces.append(b"".join([pack("<H", ends[-1] + len(padding)), head, *parts, padding, page_map]))
        return self.out.tree(pieces), self.out.subnodes(self.subnodes)


def _properties(out, properties, subnodes=None):
    heap = _Heap(out, subnodes)
    records = [pack("<HHI", tag, kind, heap.value(kind, value)) for tag, (kind, value) in sorted(properties.items())]
    return heap.finish(0xBC, heap.tree(2, 6, records))


def _table(out, ids, rows=()):
    """A table (2.3.4) with a row for each id. Only times are held in cells of eight bytes."""
    heap = _Heap(out)
    kinds = {ROW_ID: LONG, ROW_VERSION: LONG} | {tag: kind for row in rows for tag, (kind, _) in row.items()}
    widths = {tag: 8 if kind == tags.TIME else 4 for tag, kind in kinds.items()}
    *starts, end = accumulate(widths.values(), initial=0)
    flag_bytes = (len(kinds) + 7) // 8
    matrix = []
    for position, number in enumerate(ids):
        row = {ROW_ID: (LONG, number), ROW_VERSION: (LONG, 1), **(rows[position] if rows else {})}
        cells, flags = [], 0
        for bit, (tag, width) in enumerate(widths.items()):
            if tag in row:
                flags |= 1 << (8 * flag_bytes - 1 - bit)
                cells.append(row[tag][1] if width == 8 else pack("<I", heap.value(*row[tag])))
            else:
                cells.append(bytes(width))
        matrix.append(b"".join(cells) + flags.to_bytes(flag_bytes))
    size = end + flag_bytes
    if len(matrix) * size > LARGEST_ALLOCATION:
        pieces = [b"".join(group) for group in chunks(matrix, out.block_size // size)]
        place = heap.subnode(out.tree([piece.ljust(out.block_size, b"\0") for piece in pieces[:-1]] + pieces[-1:]))
    else:
        place = heap.add(b"".join(matrix)) if matrix else 0
    record = "<IH" if out.ansi else "<II"
    index = heap.tree(4, 2 if out.ansi else 4, [pack(record, number, position) for position, number in enumerate(ids)])
    columns = sorted(zip(kinds, starts, range(len(kinds)), strict=True))
    info = pack("<BB4HII4x", 0x7C, len(kinds), end, end, end, size, index, place)
    info += b"".join(pack("<HHHBB", kinds[tag], tag, start, widths[tag], bit) for tag, start, bit in columns)
    return heap.finish(0x7C, heap.add(info))


def _message(out, described):
    subnodes = {0x692: _table(out, range(len(described.recipients)), described.recipients)}
    if described.attachments:
        ids = [0x8025 + 32 * position for position in range(len(described.attachments))]
        shown = (0x0E20, tags.ATTACH_FILENAME, tags.ATTACH_METHOD, 0x370B)
        rows = [{tag: row[tag] for tag in shown if tag in row} for row in described.attachments]
        subnodes[0x671] = _table(out, ids, rows)
        subnodes |= {number: _properties(out, row) for number, row in zip(ids, described.attachments, strict=True)}
    return _properties(out, described.properties, subnodes)
