"""The header block of internet mail (RFC 5322), and its encoded words (RFC 2047)."""

import binascii
import re
from itertools import groupby

from firstin.mail.charsets import decode

NAME = r"[!-9;-~]+[ \t]*:"
HEADER = re.compile(NAME.encode())
# What may stand before the first header: a byte-order mark, blank lines, an mbox separator.
LEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*\r?\n)*(?:>?From (?![ \t]*:).*\n)?")

_VALUE = r"[ \t]*:[ \t]*(.*(?:\n[ \t].*)*)"
_WANTED = re.compile(
    r"\n(?=[bcdfmst])(from|to|cc|bcc|subject|date|message-id|content-(?:type|transfer-encoding|disposition|id))"
    + _VALUE,
    re.IGNORECASE | re.ASCII,
)
_RECEIVED = re.compile(r"\nreceived" + _VALUE, re.IGNORECASE | re.ASCII)
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_WORD = r"=\?([^?\s]*)\?([bBqQ])\?([^?]*)\?="
_ENCODED_WORD = re.compile(_WORD)
_ENCODED_RUN = re.compile(rf"{_WORD}(?:\s*{_WORD})*")

# Programs disagree on which of two such headers to show, so all of them count.
_JOINED_BY = {"from": ", ", "to": ", ", "cc": ", ", "bcc": ", ", "subject": " "}


def parse_headers(block: bytes) -> dict[str, str]:
    """The headers that matter here, by lower-case name, still folded and encoded. `received` is the topmost."""
    text = "\n" + decode(block)
    found = _WANTED.findall(text)
    headers = {name.lower(): value for name, value in found}
    if len(headers) < len(found):
        values: dict[str, dict[str, None]] = {}
        for name, value in found:
            values.setdefault(name.lower(), {})[value.strip()] = None
        headers = {
            name: _JOINED_BY[name].join(each) if name in _JOINED_BY else next(iter(each))
            for name, each in values.items()
        }
    if received := _RECEIVED.search(text):
        headers["received"] = received[1]
    return headers


def header_lines(block: bytes) -> list[str]:
    """Every header, in a form that line ends, folding, order and the case of names do not change."""
    lines = (line.partition(":") for line in _FOLD.sub("", decode(block)).split("\n"))
    return sorted("".join(f"{name.lower()}:{value}".split()) for name, _, value in lines if name.strip())


def header_text(value: str) -> str:
    """A header's value as a person reads it: on one line, and decoded."""
    if "\n" in value:
        value = _FOLD.sub("", value)
    if "=?" in value:
        value = _ENCODED_RUN.sub(_decode_run, value)
    return value.strip()


def _decode_run(run: re.Match[str]) -> str:
    # Neighbouring words are joined first, since some programs split a character between two.
    try:
        return "".join(
            decode(b"".join(_word_bytes(encoding, text) for _, encoding, text in words), charset)
            for charset, words in groupby(_ENCODED_WORD.findall(run[0]), lambda word: word[0].split("*")[0].lower())
        )
    except ValueError:
        return run[0]


def _word_bytes(encoding: str, text: str) -> bytes:
    if encoding in "qQ":
        return binascii.a2b_qp(text, header=True)
    text = "".join(text.split()).rstrip("=")
    return binascii.a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)
