"""The ledger's tables. docs/architecture.md says how they fit together."""

import pyarrow as pa

# Raise this when a reader's change could alter an item's fields: `run --rehash` then reads older rows again.
READER_VERSION = 1

_TEXT, _BYTES, _INT, _SMALL = pa.string(), pa.binary(), pa.int64(), pa.int32()

# Where a top item is. `locator` has the entry numbers, such as "3/2097188", that lead to it through its containers.
# `member` is the archive member that it is or lies in, so `location` is more than `member` only in a mailbox.
_PLACE = {"location": _TEXT, "member": _TEXT, "locator": _TEXT}
_DIGESTS = {"md5": _BYTES, "digest": _BYTES, "sample": _BYTES, "shown": _BYTES}  # digests.Digests
_FIELDS = {  # mail.fields.Fields
    **dict.fromkeys(("subject", "email_from", "email_to", "email_cc", "email_bcc", "message_id"), _TEXT),
    **dict.fromkeys(("sent", "received"), _INT),
    **dict.fromkeys(("sent_stand_in", "from_key", "to_key", "cc_key", "bcc_key", "subject_key"), _TEXT),
    **dict.fromkeys(("body_digest", "attachments_digest", "details_digest"), _BYTES),
}
_READ = {
    **_PLACE,
    "depth": _SMALL,
    "name": _TEXT,
    "kind": _TEXT,
    "format": _TEXT,
    "size": _INT,
    "modified": _INT,  # times are whole seconds since 1970, UTC
    "family_date": _INT,
    "status": _TEXT,
    "problems": _TEXT,  # a JSON list of model.Problem
    "file_mode": _TEXT,  # for a loose file: the hash setting under which it was read
    **_DIGESTS,
    **_FIELDS,
}
NO_FIELDS = (None,) * len(_FIELDS)

# What a worker returns: the file's row in the plan, and how many rows back the parent and the top item are.
STAGED = pa.schema({"task": _SMALL, "to_parent": _SMALL, "to_top": _SMALL, **_READ})
Row = tuple[object, ...]  # of STAGED

_ORIGIN = {"file_id": _INT, "source_id": _SMALL, "path": _TEXT, "load_id": _INT}
SCAN = pa.schema(
    {
        "path": _BYTES,  # as the file system has it, relative to the source, with "/"
        "size": _INT,
        "mtime_ns": _INT,
        "ctime_ns": _INT,
        "place": _BYTES,  # in a Maildir: the part of the path that stays when the message is read or flagged
        "companions": pa.list_(_BYTES),  # the files that hold a partial EMLX's attachments
        "problem": _TEXT,  # why it is not opened, or could not be: a JSON list of one model.Problem
    }
)

TABLES = {
    "items": pa.schema(
        {
            "item_id": _INT,
            "family_id": _INT,
            "parent_id": _INT,
            **_ORIGIN,
            **_READ,
            "algorithm": _TEXT,
            "reader_version": _SMALL,
            "state": _TEXT,  # present, missing or retired
        }
    ),
    "files": pa.schema(
        [
            ("file_id", _INT),
            ("source_id", _SMALL),
            *SCAN,
            ("read_in", _INT),  # the load whose `containers` rows describe it
            ("is_failed", pa.bool_()),  # it is tried again at the next look
            ("is_missing", pa.bool_()),
        ]
    ),
    "containers": pa.schema(
        {
            **_ORIGIN,
            **_PLACE,
            "format": _TEXT,
            "size": _INT,
            "md5": _BYTES,
            "digest": _BYTES,
            **dict.fromkeys(("entries_read", "entries_failed", "entries_hidden"), _INT),
            "problems": _TEXT,
        }
    ),
    "history": pa.schema(
        {
            "event_id": _INT,
            "happened_at": pa.timestamp("us"),
            "event": _TEXT,
            "version": _TEXT,
            "settings": _TEXT,
            "counts": _TEXT,
            "detail": _TEXT,
            "item_id": _INT,
        }
    ),
    "known": pa.schema({"list_id": _INT, "digest": _BYTES}),  # MD5, SHA-1 or SHA-256 of files to exclude
}

# In these tables a later row can revise an earlier one with the same key.
KEYS = {"items": "item_id", "files": "file_id"}
