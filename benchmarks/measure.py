"""Time whole processes, and weigh the memory of all of them together.

    ours, peer = race([Contender("firstin", [...], before=clear, check=count), Contender("peer", [...])], repeats=3)
    print(peer.seconds / ours.seconds, ours.peak_bytes)

Memory is the private memory (resident, less what files back) of a command and all its descendants, summed at each
sample. It comes from the kernel's counters, which cost next to nothing to read, where PSS would walk the page tables.
A page that a forked child still shares with its parent counts twice, so the figure errs high.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

FIRSTIN = str(Path(sys.executable).with_name("firstin"))
SAMPLE_SECONDS = 0.025
SAMPLES_PER_CENSUS = 10  # finding new descendants reads the whole process table, so it is done less often

Command = Sequence[str | Path | int]


class Failed(Exception):
    """A command failed or gave a wrong answer, so its time means nothing."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int  # 0 if the command ended before the first sample
    stdout: str = ""
    stderr: str = ""


@dataclass(frozen=True)
class Contender:
    """A command to time. `before` and `check` run at every repeat, outside the timing; `check` raises `Failed`."""

    name: str
    command: Command
    before: Callable[[], object] | None = None
    check: Callable[[Measurement], object] | None = None
    cores: Sequence[int] | None = None
    env: Mapping[str, str] | None = None
    cwd: Path | None = None
    statuses: Sequence[int] = (0,)

    def once(self) -> Measurement:
        if self.before:
            self.before()
        measurement = measure(self.command, cores=self.cores, env=self.env, cwd=self.cwd, statuses=self.statuses)
        if self.check:
            self.check(measurement)
        return measurement


def race(contenders: Sequence[Contender], repeats: int = 3) -> list[Measurement]:
    """Run the contenders in turn, so that the machine's drift falls on all alike. One summary for each."""
    rounds = [[contender.once() for contender in contenders] for _ in range(repeats)]
    return [summarise(runs) for runs in zip(*rounds, strict=True)]


def summarise(runs: Sequence[Measurement]) -> Measurement:
    """The median time, the highest peak and the last output."""
    seconds = statistics.median(run.seconds for run in runs)
    return Measurement(seconds, max(run.peak_bytes for run in runs), runs[-1].stdout, runs[-1].stderr)


def measure(
    command: Command,
    *,
    cores: Sequence[int] | None = None,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    statuses: Sequence[int] = (0,),
) -> Measurement:
    """Run a command from start to exit. `env` adds to the environment; an exit status not in `statuses` is `Failed`."""
    words = [str(word) for word in command]
    # Output goes to files, since emptying a pipe would take a core from the command.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with _pinned(cores):
            start = time.perf_counter()
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=cwd, env={**os.environ, **(env or {})}
            )
        scales = _Scales(process.pid)
        scales.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            scales.done.set()
            scales.join()
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read().decode(errors="replace"), err.read().decode(errors="replace")
    if status not in statuses:
        raise Failed(f"{' '.join(words)[:300]} ended with status {status}: {(stderr or stdout)[-1500:]}")
    return Measurement(seconds, scales.peak, stdout, stderr)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failed(f"{what}: found {found}, expected {wanted}")


@contextmanager
def _pinned(cores: Sequence[int] | None) -> Iterator[None]:
    """A child inherits its cores, so it is pinned from its first instruction."""
    if cores is None:
        yield
        return
    this = psutil.Process()
    usual = this.cpu_affinity()
    this.cpu_affinity(list(cores))
    try:
        yield
    finally:
        this.cpu_affinity(usual)


class _Scales(threading.Thread):
    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.pid = pid
        self.peak = 0
        self.done = threading.Event()

    def run(self) -> None:
        family: list[psutil.Process] = []
        samples = 0
        while not self.done.wait(SAMPLE_SECONDS):
            if samples % SAMPLES_PER_CENSUS == 0:
                with suppress(psutil.Error):
                    root = psutil.Process(self.pid)
                    family = [root, *(root.children(recursive=True) if samples else [])]
            self.peak = max(self.peak, sum(map(_private_bytes, family)))
            samples += 1


def _private_bytes(process: psutil.Process) -> int:
    try:
        memory = process.memory_info()
    except psutil.Error:  # it has ended since the census
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
