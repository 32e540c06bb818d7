"""What a file is, by its first bytes. Its name only settles what they leave open."""

import re

from firstin.mail.headers import HEADER, LEAD
from firstin.model import Problem

HEAD_SIZE = 32 * 1024  # the first block of a sample, so that every hash mode sees the same

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
TNEF = b"\x78\x9f\x3e\x22"

_SIGNATURES = {
    "pst": rb"!BDN.{4}S[MO]",
    "ole": re.escape(OLE),
    "tnef": re.escape(TNEF),
    "zip": rb"PK(?:\x03\x04|\x05\x06|\x07\x08)",
    "sevenzip": rb"7z\xbc\xaf\x27\x1c",
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "tar": rb".{257}ustar[\x00 ]",
    "emlx": rb"\d{1,10} *\r?\n",
    "RAR": rb"Rar!\x1a\x07",
    "DBX": rb"\xcf\xad\x12\xfe",
    "EDB": rb".{4}\xef\xcd\xab\x89",
    "CAB": rb"MSCF\x00\x00\x00\x00",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "EWF": rb"[EL][VE]F2?\t?\r\n",
    "AD1": rb"ADSEGMENTEDFILE",
    "NSF": rb"\x1a\x00\x00\x04\x00\x00",
}
_SIGNATURE = re.compile(b"|".join(b"(?P<%b>%b)" % (name.encode(), form) for name, form in _SIGNATURES.items()), re.S)
_UNOPENED = {"RAR", "DBX", "EDB", "CAB", "Zstandard", "EWF", "AD1", "NSF"}
_UNOPENED_BY_NAME = {"olm", "nsf", "rar", "zipx", "iso", "dmg", "vhd", "vhdx", "vmdk", "lzh", "arj", "sitx", "z01"}

CONTAINERS = {"pst", "mbox", "zip", "7z", "tar", "gzip", "bzip2", "xz"}
_CONTAINER_NAMES = {"pst", "ost", "zip", "7z", "tar", "gz", "tgz", "bz2", "tbz2", "xz", "txz"}
_MAIL_NAMES = {"eml", "emlx", "msg", "mbox", "mbx", "tnef"}
_KNOWN_NAMES = _CONTAINER_NAMES | _MAIL_NAMES

_KNOWN_HEADER = re.compile(
    rb"(?:(?:[ \t]|" + HEADER.pattern + rb").*\n)*?(from|to|cc|bcc|subject|date|message-id|received|return-path|"
    rb"mime-version|delivered-to|reply-to|in-reply-to|references|sender)[ \t]*:.*\n?",
    re.IGNORECASE,
)
MBOX_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,999}(?=From (?![ \t]*:))")
_SEPARATOR = re.compile(
    rb"From (?:(?P<dated>.{0,200}?[A-Z][a-z]{2},? +[A-Z][a-z]{2} +\d\d? +\d\d?:\d\d.{0,40})|(?P<bare>-?[ \t]*\r?)|"
    rb"\S+@\S+[ \t]*\r?|\S+ .{0,40}\d\d:\d\d.{0,40})\n"
)
SEPARATOR_REACH = 4096  # how far past its start a separator is judged by
# Whatever `sniff` can make something of. Most files are none of it, and one look is enough.
_MAY_OPEN = re.compile(
    b"(?s:%b)|%b|%b%b" % (b"|".join(_SIGNATURES.values()), MBOX_LEAD.pattern, LEAD.pattern, HEADER.pattern)
)
_TELLING_NAMES = _KNOWN_NAMES | _UNOPENED_BY_NAME


def sniff(head: bytes, name: str, in_maildir: bool = False) -> tuple[str | None, Problem | None]:
    """The format that a reader opens, or None for a plain file; and what to report about that."""
    suffix = suffix_of(name)
    if suffix not in _TELLING_NAMES and not _MAY_OPEN.match(head, 0, HEAD_SIZE):
        return None, None
    head = head[:HEAD_SIZE]
    signature = _SIGNATURE.match(head)
    found = signature.lastgroup if signature else None
    if signature and found == "emlx":
        found = "emlx" if is_mail(head[signature.end() :], 1 if suffix == "emlx" else 2) else None
    elif found == "zip" and suffix not in ("zip", ""):
        found = None  # an Office file or its like
    elif found is None:
        found = _sniff_mail(head, in_maildir or suffix == "eml")
    if found in _UNOPENED or (not found and suffix in _UNOPENED_BY_NAME):
        return None, Problem("warning", f"{found or suffix.upper()} format is not opened", "it counts as one file")
    if found:
        return "7z" if found == "sevenzip" else found, None
    if suffix == "tar" and head[148:154].isdigit():  # from before tar had a signature
        return "tar", None
    if suffix in _CONTAINER_NAMES and (len(head) < 12 or not head[:12].strip(b"\0")):
        return None, Problem("error", "cut short or damaged", f"this .{suffix} file has lost its start")
    return None, misnamed(name) if head or suffix not in ("mbox", "mbx") else None


def misnamed(name: str) -> Problem | None:
    """The warning for a plain file whose name promises mail or a container."""
    suffix = suffix_of(name)
    if suffix not in _KNOWN_NAMES:
        return None
    return Problem("warning", "not the format that its name says", f"named .{suffix}; it counts as one file")


def is_known_by_name(name: str) -> bool:
    return suffix_of(name) in _KNOWN_NAMES or name.lower() in ("mbox", "winmail.dat")


def suffix_of(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return suffix.lower() if stem else ""


def _sniff_mail(head: bytes, is_expected: bool) -> str | None:
    lead = MBOX_LEAD.match(head)
    if lead and (is_separator(head, lead.end(), after_blank=True) or is_mail(head, 2)):
        return "eml" if is_expected else "mbox"
    return "eml" if is_mail(head, 1 if is_expected else 2) else None


def is_mail(head: bytes, needed: int) -> bool:
    """Whether it opens with a header block that has this many different mail headers."""
    lead = LEAD.match(head)
    assert lead
    position, seen = lead.end(), set()
    if not HEADER.match(head, position):
        return False
    while found := _KNOWN_HEADER.match(head, position):
        seen.add(found[1].lower())
        if len(seen) == needed:
            return True
        position = found.end()
    return False


def is_separator(data: bytes, start: int, after_blank: bool) -> bool:
    """Whether the line at `start` opens an mbox entry. The less it looks like a separator, the more must follow it."""
    end = start + SEPARATOR_REACH
    line = _SEPARATOR.match(data, start, end)
    if not line:
        return False
    if line["dated"] is not None and after_blank:
        return True
    if line["dated"] is not None or (line["bare"] is not None and after_blank):
        return HEADER.match(data, line.end(), end) is not None
    return is_mail(data[line.end() : end], 2)
