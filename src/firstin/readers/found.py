"""Where a thing was found, and what is reported of a container. Light to import, unlike the readers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from firstin.digests import Digests
from firstin.model import Attachment, Message, Tally

# How deep reading goes. With "nothing", a file gives only the BLAKE3 of its bytes.
Opens = Literal["nothing", "mail", "containers"]


class Place(NamedTuple):
    task: int  # the file's row in the load's plan
    location: str | None = None
    member: str | None = None
    locator: str | None = None


class Found(NamedTuple):
    """A top item or a container, as its surroundings describe it."""

    place: Place
    name: str
    size: int | None
    modified: int | None


Mail = tuple[Found, Digests, Message, str]  # and its format
Detached = list[tuple[str, Attachment]]  # the parts of a partial EMLX that lie in files of their own


@dataclass
class ContainerRead:
    found: Found
    format: str
    digests: Digests
    tally: Tally
    is_piece: bool = False  # of a container that was read in pieces, which sealing adds up

    @property
    def is_complete(self) -> bool:
        return all(problem.severity != "error" for problem in self.tally.problems)
