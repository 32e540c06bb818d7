"""A known-file list in the layout of NSRL RDSv3: SQLite, with upper-case digests in table FILE."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from random import Random

_SCHEMA = """
pragma journal_mode = off;
create table FILE (sha256 varchar, sha1 varchar, md5 varchar, crc32 varchar, file_name varchar, file_size integer,
                   package_id integer);
"""
_INSERT = """
insert into FILE values (substr(?1, 1, 64), substr(?1, 9, 40), ?2, substr(?1, 57), 'file' || ?3 || '.dll', ?3, ?3 / 500)
"""


def write_known(path: Path, seed: int, rows: int, digests: Sequence[str]) -> None:
    """`rows` files in all, with `digests` spread evenly among random ones."""
    random = Random(seed)
    wanted = {index * rows // len(digests): digest.upper() for index, digest in enumerate(digests)}

    def files() -> Iterator[tuple[str, str, int]]:
        for row in range(rows):
            noise = random.randbytes(32).hex().upper()
            yield noise, wanted.get(row) or noise[32:], row

    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        database.executemany(_INSERT, files())
