"""What iCalendar (RFC 5545) and vCard (RFC 2426) share: the form of their lines, and an item's text and fields."""

import re
from collections.abc import Iterable, Iterator

from firstin.mail.charsets import decode, encode, legible
from firstin.model import Message
from firstin.readers.rtf import read_rtf

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_LINE_END = re.compile(r"<(?=br\b|/(?:p|div|tr|li|h[1-6])\b)", re.IGNORECASE)
# At most 74 bytes, and never half a character.
_PIECE = re.compile(rb".{1,74}(?![\x80-\xbf])", re.DOTALL)


def text(value: str) -> str:
    value = re.sub(r"[\\;,]", r"\\\g<0>", legible(value))
    return _CONTROL.sub("\ufffd", re.sub(r"\r\n?|\n", r"\\n", value))


def parameter(value: str) -> str:
    """RFC 6868."""
    value = legible(value).replace("^", "^^").replace('"', "^'")
    return '"' + _CONTROL.sub("\ufffd", re.sub(r"\r\n?|\n", "^n", value)) + '"'


def lines_bytes(lines: Iterable[tuple[str, str]]) -> bytes:
    """From names, with their parameters, and values. A line with no value is left out."""
    return b"".join(
        b"\r\n ".join(_PIECE.findall(encode(f"{name}:{value}"))) + b"\r\n" for name, value in lines if value
    )


def all_fields(message: Message) -> Iterator[tuple[str, str]]:
    """Every field as Outlook has it, since neither standard has a place for them all."""
    names = [("attachment", attachment.name) for attachment in message.attachments]
    for name, value in [*(message.details or ()), *names]:
        yield f"X-FIRSTIN-FIELD;X-NAME={parameter(name)}", text(value)


def body_of(message: Message) -> tuple[str, str]:
    """As plain text, and as HTML if it has that form."""
    plain, html = [], []
    for part in message.texts:
        kind, content = read_rtf(part.data) if part.kind == "rtf" else (part.kind, decode(part.data, part.charset))
        if kind == "html":
            html.append(content)
        plain.append(_visible(content) if kind == "html" else content)
    return "\n".join(plain).strip(), "".join(html)


def _visible(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(encode(_LINE_END.sub("\n<", re.sub(r"[ \t\r\n]+", " ", html))))
    page.strip_tags(["style", "script"])
    return page.body.text() if page.body else ""
