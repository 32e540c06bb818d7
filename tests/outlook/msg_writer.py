"""Writes MSG files ([MS-OXMSG]), for tests and benchmarks only."""

from struct import pack

from firstin.readers.mapi.ole import Storage, write_compound
from firstin.readers.mapi.tags import LONG, MULTIPLE, OBJECT, STRING8, TIME, UNICODE
from tests.outlook.properties import Described, describe, name_streams

MESSAGE_CLASS_ID = bytes.fromhex("0b0d020000000000c000000000000046")
TERMINATORS = {UNICODE: b"\0\0", STRING8: b"\0"}
NAME_MAP = Storage({f"__substg1.0_{tag:04X}0102": data for tag, data in name_streams().items()})


def msg_bytes(message, code_page=None):
    """With a `code_page`, the file is of the older kind, with 8-bit strings."""
    return write_compound(msg_storage(message, code_page))


def msg_storage(message, code_page=None):
    described = describe(message, code_page)
    if not code_page:
        described.properties[0x340D] = LONG, 0x40000  # says that strings are Unicode
    return Storage({**_message(described, bytes(8)), "__nameid_version1.0": NAME_MAP}, MESSAGE_CLASS_ID)


def _message(described, reserved=b""):
    counts = len(described.recipients), len(described.attachments)
    children = _properties(described.properties, pack("<8x4I", *counts, *counts) + reserved)
    for kind, rows in (("recip", described.recipients), ("attach", described.attachments)):
        for number, row in enumerate(rows):
            children[f"__{kind}_version1.0_#{number:08X}"] = Storage(_properties(row, bytes(8)))
    return children


def _properties(properties, header):
    children, listed = {}, [header]
    for tag, (kind, value) in properties.items():
        name = f"__substg1.0_{tag:04X}{kind:04X}"
        if isinstance(value, int):
            value = pack("<Q", value)
        elif kind == OBJECT:
            children[name] = Storage(_message(value)) if isinstance(value, Described) else value
            value = pack("<II", 0xFFFFFFFF, 1 if isinstance(value, Described) else 4)
        elif kind & MULTIPLE:
            end = TERMINATORS.get(kind ^ MULTIPLE, b"")
            children |= {f"{name}-{index:08X}": one + end for index, one in enumerate(value)}
            children[name] = b"".join(pack("<I" if end else "<Q", len(one + end)) for one in value)
            value = pack("<Q", len(children[name]))
        elif kind != TIME:
            children[name] = value
            value = pack("<Q", len(value) + len(TERMINATORS.get(kind, b"")))
        listed.append(pack("<HHI8s", kind, tag, 6, value))
    return children | {"__properties_version1.0": b"".join(listed)}
