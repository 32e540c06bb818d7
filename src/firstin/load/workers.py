"""Where batches are read: a pool of processes, a Dask cluster, or any executor that a caller brings."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Executor, Future
from importlib import import_module
from typing import Any

from firstin.errors import FirstinError, UsageError

# glibc hands each large buffer back to the kernel, and the next message then pays for its pages again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


class Workers:
    """An executor that somebody else starts and stops."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)  # what a future raises if its worker died

    def __init__(self, executor: Executor | None = None, count: int = 0) -> None:
        self.count = count or os.cpu_count() or 1
        self._executor = executor

    def warm_up(self) -> None:
        """Let the workers start while the sources are scanned."""

    def check(self, roots: set[bytes]) -> None:
        """Refuse now if the workers could not read these sources."""

    def submit(self, function: Any, *arguments: Any) -> Future[bytes]:
        assert self._executor
        return self._executor.submit(function, *arguments)

    def explain(self, error: BaseException) -> BaseException:
        """What a future raised, as the user should hear of it."""
        return error

    def restart(self) -> None:
        raise FirstinError("the executor is broken. Nothing was lost: the same call goes on from here.")

    def stop(self) -> None:
        """At once, whatever they are doing. The next batch starts them again."""


class LocalWorkers(Workers):
    """Fresh interpreters on every system. Unlike multiprocessing's, they do not import the caller's script again."""

    def __init__(self, count: int = 0) -> None:
        from loky import cpu_count

        super().__init__(None, count or cpu_count())

    def warm_up(self) -> None:
        if not self._executor:
            self.submit(bytes)

    def submit(self, function: Any, *arguments: Any) -> Future[bytes]:
        if not self._executor:
            from loky import ProcessPoolExecutor

            self._executor = ProcessPoolExecutor(
                self.count, initializer=_start_worker, initargs=(os.getpid(),), env=_KEEP_FREED_MEMORY
            )
        return super().submit(function, *arguments)

    def restart(self) -> None:
        self.stop()

    def stop(self) -> None:
        if self._executor:
            executor, self._executor = self._executor, None
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    import_module("firstin.load.worker")
    gc.freeze()
    gc.set_threshold(50_000)  # a batch's rows are many, and hold no cycles


def _leave_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    if os.name == "nt":
        import psutil

        psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def choose_workers(count: int, scheduler: str, executor: Executor | None) -> Workers:
    if count < 0:
        raise UsageError(f"workers cannot be {count}. It takes a whole number from 1 up.")
    if executor:
        return Workers(executor, count)
    if scheduler:
        from firstin.load.cluster import ClusterWorkers

        return ClusterWorkers(scheduler)
    return LocalWorkers(count)
