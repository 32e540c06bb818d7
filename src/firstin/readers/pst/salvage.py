"""Finds the leaves of an index whose upper pages are lost, as they often are in a store that was cut short."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from firstin.readers.pst.layout import Layout

_CHUNK = 1 << 22


class Leaf(NamedTuple):
    start: int  # the keys that it answers for are in range(start, stop)
    stop: int
    page_id: int
    offset: int


def likely_pages(read: Callable[[int, int], bytes], size: int, layout: Layout, kind: int) -> Iterator[tuple[int, int]]:
    """The id and offset of whatever has the trailer of a page of this kind, signed for the place where it lies."""
    step, trailer_at = layout.page_size, layout.page_size - layout.trailer_size
    size -= size % step
    for start in range(0, size, _CHUNK):
        chunk = read(start, min(_CHUNK, size - start))
        kinds, number = chunk[trailer_at::step], -1
        while (number := kinds.find(kind & 0xFF, number + 1)) >= 0:
            at, offset = number * step + trailer_at, start + number * step
            page_id = layout.trailer.unpack_from(chunk, at)[1 if layout.id_first else 2]
            mixed = (offset ^ page_id) & 0xFFFFFFFF  # [MS-PST] 5.5
            if int.from_bytes(chunk[at + 2 : at + 4], "little") == (mixed >> 16 ^ mixed) & 0xFFFF:
                yield page_id, offset


def newest(leaves: list[Leaf]) -> list[Leaf]:
    """Outlook writes a changed page anew, under a higher id, and leaves the old one. Each key goes to the newest."""
    waiting = sorted(leaves, reverse=True)
    open_leaves: list[tuple[int, Leaf]] = []
    pieces = []
    for start, stop in pairwise(sorted({edge for leaf in leaves for edge in leaf[:2]})):
        while waiting and waiting[-1].start <= start:
            leaf = waiting.pop()
            heappush(open_leaves, (-leaf.page_id, leaf))
        while open_leaves and open_leaves[0][1].stop <= start:
            heappop(open_leaves)
        if open_leaves:
            pieces.append(open_leaves[0][1]._replace(start=start, stop=stop))
    return pieces
