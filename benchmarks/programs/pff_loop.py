"""Key each message of a PST with libpff-python, and print the number of messages and of keys: pff_loop.py PST CORES

It reads the fields that firstin reads, and normalises none. The binding cannot open attached emails, so it skips them.
"""

import hashlib
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import pypff

ADDRESS_AND_ROLE = (0x3003, 0x39FE, 0x0C15)


def folders(folder: Any) -> Iterator[Any]:
    yield folder
    for child in folder.sub_folders:
        yield from folders(child)


def key(message: Any) -> bytes:
    fields = (message.client_submit_time, message.sender_name, message.subject, message.transport_headers)
    digest = hashlib.md5(repr(fields).encode())
    digest.update(message.html_body or message.plain_text_body or b"")
    for recipient in message.recipients.record_sets if message.recipients else ():
        for entry in recipient.entries:
            if entry.entry_type in ADDRESS_AND_ROLE:
                digest.update(entry.data or b"")
    for attachment in message.attachments:
        with suppress(OSError):
            digest.update(hashlib.md5(attachment.read_buffer(attachment.size)).digest())
    return digest.digest()


def keys(path: str, worker: int, workers: int) -> list[bytes]:
    store = pypff.open(path)
    return [
        key(folder.get_sub_message(index))
        for folder in folders(store.root_folder)
        for index in range(worker, folder.number_of_sub_messages, workers)
    ]


if __name__ == "__main__":
    cores = int(sys.argv[2])
    with ProcessPoolExecutor(cores) as pool:
        found = [
            each for share in pool.map(keys, [sys.argv[1]] * cores, range(cores), [cores] * cores) for each in share
        ]
    print(len(found), len(set(found)))
