"""Short ways to send records to a store, for the tests."""

import io
import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import md5

import sqlalchemy as sa

import firstin
from firstin.router import route_lines
from tests.conftest import FIRSTIN


def digest(content):
    return md5(str(content).encode()).hexdigest()


def doc(reference, content=None, action=None, **fields):
    given = {"hash": None if content is None else digest(content), "action": action}
    return {"reference": reference, **{name: value for name, value in given.items() if value}, **fields}


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def brief(answer):
    """An answer in a few characters: `success`, `duplicate of a`, `success, orphans b c`."""
    match = f" of {answer['DUPLICATE_MATCH']['reference']}" if "DUPLICATE_MATCH" in answer else ""
    orphans = ", orphans " + " ".join(answer["orphans"]) if "orphans" in answer else ""
    return answer["route"] + match + orphans


@dataclass
class Place:
    address: str
    table: str

    @property
    def arguments(self):
        return ["route", self.address, "--table", self.table]

    def answers(self, *records, **options):
        return list(firstin.route(self.address, records, table=self.table, **options))

    def send(self, *records, **options):
        return [brief(answer) for answer in self.answers(*records, **options)]

    def pipe(self, data, **options):
        """The bytes that come out for these bytes."""
        out = io.BytesIO()
        route_lines(self.address, [data] if isinstance(data, bytes) else data, out, table=self.table, **options)
        return out.getvalue()

    @contextmanager
    def running(self, *arguments, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        with subprocess.Popen([FIRSTIN, *self.arguments, *map(str, arguments)], **streams) as process:
            try:
                yield process
            finally:
                process.kill()

    def sql(self, statement):
        url = self.address.replace("postgresql:", "postgresql+psycopg:")
        engine = sa.create_engine(url if "://" in url else f"sqlite:///{url}/hashes.sqlite", poolclass=sa.NullPool)
        with engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None


def ask(process, record):
    """Send one record to a running router, and wait for its answer."""
    process.stdin.write(jsonl([record]).encode())
    process.stdin.flush()
    return json.loads(process.stdout.readline())
