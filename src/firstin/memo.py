"""Much of a matter is copies. A quick digest finds out, and the slow work is done once for each worker."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MOST_ENTRIES = 100_000  # some 20 MB


class Memo(dict[bytes, bytes]):
    def of(self, digest: bytes, work: Callable[[T], bytes], content: T) -> bytes:
        """`work(content)`, where `digest` is collision-resistant and covers all of `content`."""
        result = self.get(digest)
        if result is None:
            if len(self) >= _MOST_ENTRIES:
                self.clear()
            result = self[digest] = work(content)
        return result
