"""Reading on a Dask cluster whose workers see the evidence at the same paths as this machine does."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from firstin import __version__
from firstin.errors import FirstinError
from firstin.load.workers import T, Workers

_PATIENCE_SECONDS = 15


class ClusterWorkers(Workers):
    def __init__(self, address: str) -> None:
        try:
            from distributed import KilledWorker
        except ImportError:
            raise FirstinError('a scheduler needs Dask. Install it with: pip install ".[cluster]"') from None
        super().__init__()
        self.deaths = (KilledWorker,)
        self._address = address
        self._client: Any = None

    def check(self, roots: set[bytes]) -> None:
        self._connect()

        # Defined here so that it travels by value, to workers that have no firstin to import it from.
        def survey() -> tuple[str | None, list[bytes]]:
            import importlib
            import os

            try:
                version = importlib.import_module("firstin").__version__
            except ImportError:
                version = None
            return version, [root for root in roots if not (os.path.isdir(root) and os.listdir(root))]

        for worker, (version, unseen) in self._client.run(survey).items():
            if version != __version__:
                has = f"firstin {version}" if version else "no firstin"
                raise self._refusal(
                    f"its worker {worker} has {has}, and this is {__version__}. Install the same on each"
                )
            if unseen := [root for root in unseen if os.path.isdir(root) and os.listdir(root)]:
                raise self._refusal(
                    f"its worker {worker} cannot see {os.fsdecode(unseen[0])}. Mount it there at that path"
                )

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._client.status != "running":
            raise self._refusal("the connection was lost")
        return super().submit(function, *arguments)

    def explain(self, error: BaseException) -> BaseException:
        from distributed.comm.core import CommClosedError

        return (
            self._refusal("the connection was lost") if isinstance(error, CancelledError | CommClosedError) else error
        )

    def restart(self) -> None:
        """The scheduler has already tried the batch on other workers, and their nannies restart them."""

    def stop(self) -> None:
        if self._client:
            client, self._client = self._client, None
            client.close()

    def _connect(self) -> None:
        from distributed import Client
        from distributed.comm.addressing import resolve_address

        if not self._client:
            try:
                resolve_address(self._address)  # a client that is given a bad address takes long to give up
                self._client = Client(self._address, timeout=_PATIENCE_SECONDS, set_as_default=False)
                self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            except (OSError, ValueError) as error:
                raise self._refusal("it has no workers" if self._client else f"no answer ({error})") from None
            self._executor = self._client.get_executor(pure=False)
            self.count = sum(self._client.nthreads().values())

    def _refusal(self, cause: str) -> FirstinError:
        return FirstinError(
            f"cannot read on the Dask scheduler at {self._address}: {cause}. "
            "Nothing was lost: the same command goes on from here."
        )
