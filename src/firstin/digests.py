"""The digests of a file's bytes: MD5 for people, BLAKE3 for matching, and the sample that `partial` reads."""

import hashlib
from collections.abc import Iterable
from typing import IO, NamedTuple

from blake3 import blake3

BLOCK = 32 * 1024
SAMPLE_SIZE = 4 * BLOCK


class Digests(NamedTuple):
    md5: bytes | None = None  # of all the bytes
    digest: bytes | None = None  # BLAKE3 of all the bytes
    sample: bytes | None = None  # BLAKE3 of the sample, for a file that is larger than it
    shown: bytes | None = None  # the `dedup_key`, where that is not `md5`


NO_DIGESTS = Digests()


def sample_offsets(size: int) -> list[int]:
    return [block * (size - BLOCK) // 3 for block in range(4)]


def md5(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()


def shown_digest(data: bytes, algorithm: str) -> bytes:
    return hashlib.new(algorithm, data, usedforsecurity=False).digest()


def digest_bytes(data: bytes, algorithm: str) -> Digests:
    if len(data) > SAMPLE_SIZE:
        return digest_chunks([data], len(data), algorithm)
    return Digests(
        md5(data), blake3(data).digest(), None, None if algorithm == "md5" else shown_digest(data, algorithm)
    )


def digest_mail(data: bytes) -> Digests:
    """Mail is read in full in every mode, so nothing is ever compared with its sample."""
    return Digests(md5(data), blake3(data).digest())


def digest_chunks(chunks: Iterable[bytes], size: int, algorithm: str) -> Digests:
    """In one pass, which picks up the sample on its way."""
    plain, strong, sample = hashlib.md5(usedforsecurity=False), blake3(), blake3()
    shown = None if algorithm == "md5" else hashlib.new(algorithm, usedforsecurity=False)
    blocks = sample_offsets(size) if size > SAMPLE_SIZE else []
    position = 0
    for chunk in chunks:
        plain.update(chunk)
        strong.update(chunk)
        if shown:
            shown.update(chunk)
        for offset in blocks:
            if -BLOCK < offset - position < len(chunk):
                sample.update(chunk[max(offset - position, 0) : offset + BLOCK - position])
        position += len(chunk)
    return Digests(
        plain.digest(), strong.digest(), sample.digest() if blocks else None, shown.digest() if shown else None
    )


def digest_sample(head: bytes, stream: IO[bytes], size: int, algorithm: str) -> Digests:
    """Of a file larger than its sample, whose first block has been read."""
    blocks = [head[:BLOCK]]
    for offset in sample_offsets(size)[1:]:
        stream.seek(offset)
        blocks.append(stream.read(BLOCK))
    sample = b"".join(blocks)
    return Digests(None, None, blake3(sample).digest(), shown_digest(sample, algorithm))
