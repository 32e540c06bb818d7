"""Key each MSG file with extract-msg, and print the number of files and of keys: extract_msg_loop.py FOLDER CORES

It reads the fields that firstin reads, and normalises none.
"""

import hashlib
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import extract_msg


def key(message: Any) -> bytes:
    fields = (message.date, message.sender, message.to, message.cc, message.bcc, message.subject, message.messageId)
    digest = hashlib.md5(repr(fields).encode())
    # The stream itself, since `htmlBody` would make up HTML for plain mail, which is work that nobody asked for.
    digest.update(message.getStream("__substg1.0_10130102") or (message.body or "").encode())
    for attachment in message.attachments:
        data = attachment.data
        digest.update(hashlib.md5(data).digest() if isinstance(data, bytes) else key(data))
    return digest.digest()


def key_of_file(path: Path) -> bytes:
    with extract_msg.openMsg(path) as message:
        return key(message)


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[2])) as pool:
        found = list(pool.map(key_of_file, Path(sys.argv[1]).rglob("*.msg"), chunksize=20))
    print(len(found), len(set(found)))
