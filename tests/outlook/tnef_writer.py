"""Writes winmail.dat streams ([MS-OXTNEF]), for tests only."""

from struct import pack

from firstin.readers.mapi.ole import write_compound
from firstin.readers.mapi.tags import ATTACH_DATA, BINARY, FIRST_NAMED, MULTIPLE, OBJECT, STRING8, TIME, UNICODE
from tests.outlook.properties import NAMES, Described, describe

MESSAGE_INTERFACE = bytes.fromhex("0703020000000000c000000000000046")
STORAGE_INTERFACE = bytes.fromhex("0b00000000000000c000000000000046")
TERMINATORS = {UNICODE: b"\0\0", STRING8: b"\0"}


def tnef_bytes(message, code_page=None):
    return _stream(describe(message, code_page))


def start(code_page=1252):
    version = attribute(1, 0x00089006, pack("<I", 0x10000))
    return pack("<IH", 0x223E9F78, 1) + version + attribute(1, 0x00069007, pack("<Q", code_page))


def attribute(level, tag, data):
    return pack("<BII", level, tag, len(data)) + data + pack("<H", sum(data) & 0xFFFF)


def _stream(described):
    rows = pack("<I", len(described.recipients)) + b"".join(map(_properties, described.recipients))
    parts = [start(), attribute(1, 0x00069004, rows), attribute(1, 0x00069003, _properties(described.properties))]
    for properties in map(dict, described.attachments):
        parts.append(attribute(2, 0x00069002, pack("<HiHHI", 1, -1, 0, 0, 0)))
        if properties.get(ATTACH_DATA, (0,))[0] == BINARY:
            parts.append(attribute(2, 0x0006800F, properties.pop(ATTACH_DATA)[1]))
        parts.append(attribute(2, 0x00069005, _properties(properties)))
    return b"".join(parts)


def _properties(properties):
    parts = [pack("<I", len(properties))]
    for tag, (kind, value) in properties.items():
        parts.append(pack("<HH", kind, tag))
        if tag >= FIRST_NAMED:
            guid, name = NAMES[tag - FIRST_NAMED]
            text = _sized(f"{name}\0".encode("utf-16-le"))
            parts.append(guid + (pack("<II", 0, name) if isinstance(name, int) else pack("<I", 1) + text))
        if kind == OBJECT:
            is_message = isinstance(value, Described)
            value = MESSAGE_INTERFACE + _stream(value) if is_message else STORAGE_INTERFACE + write_compound(value)
        if isinstance(value, int):
            parts.append(pack("<I", value))
        elif kind == TIME:
            parts.append(value)
        else:
            values = value if kind & MULTIPLE else [value]
            parts += pack("<I", len(values)), *(_sized(one + TERMINATORS.get(kind & ~MULTIPLE, b"")) for one in values)
    return b"".join(parts)


def _sized(data):
    return pack("<I", len(data)) + data + bytes(-len(data) % 4)
