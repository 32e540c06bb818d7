"""Loose files, in one folder for each custodian. 20% of them are copies.

Sizes are log-normal. `mixed` is an office share (median 60 KB, mean 300 KB, at most 100 MB), `large` is video and
scans (median 20 MB), and `small` is notes and source code (median 2 KB, mean 3 KB).
"""

import math
from pathlib import Path
from typing import NamedTuple

from benchmarks.generate import Counts, on_every_core
from benchmarks.generate.holdings import counts_of, deal
from benchmarks.generate.stock import cut, dice, stock

COPY_SHARE = 0.2
CUSTODIANS = 4
FILES_IN_A_FOLDER = 200
_PIECE = 1 << 20


class Mix(NamedTuple):
    median: int
    spread: float
    largest: int
    extension: str


MIXES = {
    "mixed": Mix(60_000, 1.8, 100_000_000, "pdf"),
    "large": Mix(20_000_000, 0.65, 200_000_000, "mp4"),
    "small": Mix(2_000, 0.9, 100_000, "txt"),
}


def write_files(root: Path, seed: int, count: int, mix: str) -> Counts:
    holdings = deal(seed, count, CUSTODIANS, COPY_SHARE)
    on_every_core(_write_custodian, ((root / name, seed, numbers, MIXES[mix]) for name, numbers in holdings.items()))
    return counts_of(holdings)


def _write_custodian(home: Path, seed: int, numbers: list[int], mix: Mix) -> None:
    material = stock(seed).ledger_lines if mix.extension == "txt" else stock(seed).noise
    for position, number in enumerate(numbers):
        folder = f"{home}/folder-{position // FILES_IN_A_FOLDER:04}"
        if position % FILES_IN_A_FOLDER == 0:
            Path(folder).mkdir(parents=True)
        random = dice(seed, number)
        size = min(mix.largest, int(random.lognormvariate(math.log(mix.median), mix.spread)))
        with open(f"{folder}/document-{position:07}.{mix.extension}", "wb") as file:
            file.write(b"Document %d\r\n" % number)  # different numbers never give the same bytes
            file.writelines(cut(random, material, min(_PIECE, size - done)) for done in range(0, size, _PIECE))
