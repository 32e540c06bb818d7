"""Evidence for tests, and a matter to load it into."""

import base64
import os
from concurrent.futures import ThreadPoolExecutor

from firstin import Matter

HEADERS = {
    "From": "Ann Adler <ann@corp.example>",
    "To": "ben@corp.example, Cy Cole <cy@corp.example>",
    "Date": "Mon, 4 Mar 2024 10:00:00 +0100",
    "Subject": "Harbour lease",
    "Message-ID": "<one@corp.example>",
}
COLLISION = b"TEXTCOLLBYfGiJUETHQ4hAcKSMd5zYpgqf1YRDhkmxHkhPWptrkoyz28wnI9V0aHeAuaKnak"
OTHER_COLLISION = COLLISION.replace(b"4hAc", b"4hEc")
TABLES = ("items", "email_fields", "retired", "duplicate_groups", "custodian_summary", "containers", "exceptions")


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def part(body, content_type="text/plain; charset=utf-8", **headers):
    lines = "".join(f"{name.replace('_', '-')}: {value}\n" for name, value in headers.items())
    return f"Content-Type: {content_type}\n{lines}\n".encode() + as_bytes(body)


def attached(name, content, content_type="application/octet-stream"):
    return part(
        base64.encodebytes(as_bytes(content)),
        content_type,
        Content_Disposition=f'attachment; filename="{name}"',
        Content_Transfer_Encoding="base64",
    )


def multipart(*parts, subtype="mixed", boundary="b1"):
    line = f"--{boundary}".encode()
    body = b"".join(line + b"\n" + one + b"\n" for one in parts) + line + b"--\n"
    return part(body, f'multipart/{subtype}; boundary="{boundary}"')


def email(body="The rent is 48000.\n", *attachments, **headers):
    """`body` is text, or the bytes of a MIME part. A header that is None is left out."""
    chosen = HEADERS | {name.replace("_", "-"): value for name, value in headers.items()}
    content = part(body) if isinstance(body, str) else body
    if attachments:
        content = multipart(content, *attachments, boundary=f"outer{len(b''.join(attachments))}")
    return "".join(f"{name}: {value}\n" for name, value in chosen.items() if value is not None).encode() + content


def mbox(*messages, separator=b"From ann@corp.example Mon Mar  4 09:00:00 2024\n"):
    return b"".join(separator + message.replace(b"\nFrom ", b"\n>From ") + b"\n" for message in messages)


def emlx(message):
    return b"%-10d\n" % len(message) + message + b'<?xml version="1.0"?>\n<plist version="1.0"><dict/></plist>\n'


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    root.mkdir(parents=True, exist_ok=True)
    return root


def age(path, seconds=100):
    """Give a file an earlier time, as a later edit in the same tick of the clock would not show otherwise."""
    os.utime(path, ns=(0, path.stat().st_mtime_ns - seconds * 10**9))


class Case:
    """A matter whose batches are read in this process, which is quicker and lets a test watch them."""

    def __init__(self, root):
        self.root = root
        self.matter = Matter(root / "matter")

    def init(self, **settings):
        Matter.init(self.matter.path, **settings)
        return self

    def add(self, source, files=None, custodian=None, **options):
        path = self.root / source if files is None else write(self.root / source, files)
        with ThreadPoolExecutor(1) as executor:
            return self.matter.add(path, custodian or source, executor=executor, **options).row(0, named=True)

    def run(self, **options):
        with ThreadPoolExecutor(1) as executor:
            return self.matter.run(executor=executor, **options).row(0, named=True)

    def rows(self, sql, *parameters):
        return self.matter.query(sql, parameters or None).rows()

    def column(self, sql, *parameters):
        return [value for (value,) in self.rows(sql, *parameters)]

    def tables(self):
        return {name: self.rows(f"from {name} order by all") for name in TABLES}
