"""What passes between the router's stages.

A reference, source or identifier travels and is stored as its JSON text in ASCII, quotes included, or as `null`.
Every database holds that exactly, even a NUL or a lone surrogate, and it goes into an answer as it is.
"""

from dataclasses import dataclass
from typing import NamedTuple

SUCCESS, DUPLICATE, FAILURE = ROUTES = ("success", "duplicate", "failure")
MATCH_FIELD = "DUPLICATE_MATCH"
ABSENT = "null"
INCOMPLETE = "incomplete file: "  # begins the one reason that does not make a failure


class BadRecord(Exception):
    """A record that cannot be judged. It goes to `failure` with this reason, and the stream goes on."""


@dataclass(slots=True)
class Record:
    action: str = "add"
    reference: str = ABSENT
    source: str = ABSENT
    identifier: str = ABSENT
    hash: str = ""
    is_plain: bool = False  # its answer only adds fields, and changes none
    xml_field: str | None = None
    path: str | None = None  # the file to calculate the hash from
    problem: str | None = None
    warning: str | None = None
    is_malformed: bool = False  # not even a JSON object


class Verdict(NamedTuple):
    route: str
    match: tuple[str, str, str] | None = None  # the original's reference, source and identifier
    orphans: tuple[str, ...] = ()
    reason: str | None = None


PASSED = Verdict(SUCCESS)
