"""Small matters for the tests, and ways to interrupt and to search them."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage
from hashlib import md5
from io import BytesIO

import duckdb
import pyarrow.parquet as pq

from firstin import Matter

MEMO = b"the memo\n"
MEMO_MD5 = md5(MEMO).hexdigest()

_DYING = """
import os, sys
from importlib import import_module
from firstin.cli import main
module, _, name = sys.argv[1].partition(":")
owner = import_module(module)
*way, name = name.split(".")
for step in way:
    owner = getattr(owner, step)
setattr(owner, name, lambda *_, **__: os._exit(9))
main(sys.argv[2:])
"""


class Case:
    """A matter `m`, and a folder of evidence beside it for each custodian."""

    def __init__(self, root):
        self.root, self.matter = root, Matter(root / "m")

    def write(self, folder, files):
        for name, content in files.items():
            path = self.root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return self.root / folder

    def add(self, custodian, files=None, collection=None, folder=None, **options):
        with ThreadPoolExecutor(1) as executor:
            path = self.write(folder or custodian.lower(), files or {})
            return self.matter.add(path, custodian, collection, executor=executor, **options)

    def run(self, **options):
        with ThreadPoolExecutor(1) as executor:
            return self.matter.run(executor=executor, **options)

    def rows(self, sql):
        return self.matter.query(sql).rows()

    def kill_at(self, step, *arguments):
        """Run a command whose process dies, with no cleaning up, when it reaches this function."""
        call = [sys.executable, "-c", _DYING, step, *arguments]
        assert subprocess.run(call, cwd=self.root, stdout=subprocess.DEVNULL).returncode == 9

    def ledger_bytes(self):
        return {path.name: path.read_bytes() for path in (self.matter.path / "ledger").iterdir() if path.is_file()}

    def files_with(self, word):
        """The matter's files that have the word in their bytes, or in any value once they are decoded."""
        files = [path for path in self.matter.path.rglob("*") if path.is_file()]
        return {path.name for path in files if word.encode() in path.read_bytes() or word in _decoded(path)}


def _decoded(path):
    if path.suffix == ".parquet":
        return repr(pq.read_table(path).to_pylist())
    if path.suffix == ".duckdb":
        with duckdb.connect() as connection:
            connection.execute(f"attach '{path}' as m (read_only); use m")
            tables = connection.execute("show tables").fetchall()
            return repr([connection.execute(f"from {name}").fetchall() for (name,) in tables])
    return ""


def mail(subject="Budget", body="Pay 1,250.\n", attached=None, **headers):
    message = EmailMessage()
    usual = {"From": "ann@corp.example", "To": "ben@corp.example", "Date": "Mon, 04 Mar 2024 09:00:00 +0000"}
    for name, value in (usual | {"Subject": subject} | headers).items():
        if value:
            message[name.replace("_", "-")] = value
    message.set_content(body)
    for name, content in (attached or {}).items():
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
        message.set_boundary("part")
    return message.as_bytes()


def mbox(*messages):
    return b"".join(b"From - Mon Mar  4 09:00:00 2024\n" + message + b"\n" for message in messages)


def zipped(files):
    data = BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2024, 3, 4, 9, 0, 0)), content)
    return data.getvalue()
