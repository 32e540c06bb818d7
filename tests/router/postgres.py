"""A throwaway PostgreSQL server, for the tests and the benchmark. It listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "throwaway-s3cret"


class NoPostgres(Exception):
    """Why no server can be started here."""


class Server:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs = programs
        self._folder = folder
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        self.url = f"postgresql://firstin:{PASSWORD}@/postgres?host={quote(str(folder))}"

    def create(self) -> None:
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        self._run("initdb", "-D", "data", "-U", "firstin", "--pwfile=password", "-A", "password", "--no-sync")
        with (self._folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self._folder}'\nport = 5432\n")
        self.url += "&port=5432"

    def start(self) -> None:
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def stop(self) -> None:
        """Stop as a crash would, with no checkpoint."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def _run(self, program: str, *arguments: str) -> None:
        done = subprocess.run(
            [self._programs / program, *arguments], cwd=self._folder, user=self._user, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")


@contextmanager
def throwaway_server() -> Iterator[Server]:
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = installed[-1] if installed else shutil.which("initdb")
    if os.name != "posix" or initdb is None:
        raise NoPostgres("no PostgreSQL server with Unix sockets is installed (on Debian: apt-get install postgresql)")
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise NoPostgres('psycopg is not installed (pip install "firstin[postgres]")') from None
    with tempfile.TemporaryDirectory(prefix="firstin-pg-") as folder:
        server = Server(Path(initdb).parent, Path(folder))
        server.create()
        try:
            server.start()
            yield server
        finally:
            server.stop()
