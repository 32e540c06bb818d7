"""A record's answer: its own fields as they came, and the verdict."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from firstin.router.config import DETAILS
from firstin.router.metadata import with_match
from firstin.router.model import FAILURE, INCOMPLETE, MATCH_FIELD, PASSED, ROUTES, Record, Verdict

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{},]')


def answer_line(line: bytes, record: Record, verdict: Verdict, number: int) -> bytes:
    """The line itself is edited, not written anew, so that each kept value keeps its very spelling."""
    if record.is_plain:
        if verdict is PASSED:
            return line[:-1] + b',"route":"success"}\n'
        if verdict.match is None or record.xml_field is None:
            return b"%b,%b}\n" % (line[:-1], _verdict_members(verdict))
    if record.is_malformed:
        return json.dumps(answer_to_malformed(line, verdict, number), separators=(",", ":")).encode() + b"\n"
    written = list(_members(line))
    texts = {name: json.loads(value.decode()) if value.lstrip().startswith(b'"') else None for name, value in written}
    names, values = _edits(texts, record, verdict)
    members = []
    for name, value in written:
        if (new_name := names.get(name, name)) is not None:
            members.append(_text(new_name) + b":" + (_text(values[name]) if name in values else value))
    return b"{%b}\n" % b",".join([*members, _verdict_members(verdict)])


def answer_fields(fields: Mapping[str, Any], record: Record, verdict: Verdict) -> dict[str, Any]:
    if record.is_plain and verdict is PASSED:
        return {**fields, "route": verdict.route}
    names, values = _edits(fields, record, verdict)
    kept = {
        new: values.get(name, value) for name, value in fields.items() if (new := names.get(name, name)) is not None
    }
    return kept | _verdict_fields(verdict)


def answer_to_malformed(line: bytes, verdict: Verdict, number: int) -> dict[str, Any]:
    return {"line": number, "text": line.decode("utf-8", "backslashreplace"), **_verdict_fields(verdict)}


def _verdict_members(verdict: Verdict) -> bytes:
    text = f'"route":"{verdict.route}"'
    if verdict.match:
        reference, source, identifier = verdict.match
        text += f',"{MATCH_FIELD}":{{"reference":{reference},"source":{source},"identifier":{identifier}}}'
    if verdict.orphans:
        text += f',"orphans":[{",".join(verdict.orphans)}]'
    if verdict.reason:
        text += f',"reason":{json.dumps(verdict.reason)}'
    return text.encode()


def _verdict_fields(verdict: Verdict) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(b"{%b}" % _verdict_members(verdict))
    return fields


def _edits(fields: Mapping[str, Any], record: Record, verdict: Verdict) -> tuple[dict[str, str | None], dict[str, str]]:
    """The fields that get another name (None drops one), and those that get another value."""
    # An orphan is often sent again just as it came out, with the verdict that no longer holds.
    names: dict[str, str | None] = {MATCH_FIELD: None}
    earlier = fields.get("route")
    if isinstance(earlier, str) and earlier in ROUTES:
        names |= {"route": None, "orphans": None}
        if earlier == FAILURE or str(fields.get("reason")).startswith(INCOMPLETE):
            names["reason"] = None
    for name, is_written in (("route", True), ("orphans", verdict.orphans), ("reason", verdict.reason)):
        if is_written and name in fields and name not in names:
            aside = name
            while aside in fields:
                aside = "input_" + aside
            names[name] = aside
    if record.xml_field is None:
        return names, {}
    match = dict(zip(DETAILS, map(json.loads, verdict.match), strict=True)) if verdict.match else None
    return names, {record.xml_field: with_match(fields[record.xml_field], match)}


def _members(line: bytes) -> Iterator[tuple[str, bytes]]:
    """Each name of a valid JSON object, with its value as it is written."""
    depth, name, start = 0, None, 0
    for token in _TOKEN.finditer(line):
        mark = line[token.start()]
        if depth == 1 and name is None and mark == ord('"'):
            name, start = json.loads(token[0].decode()), line.index(b":", token.end()) + 1
        elif depth == 1 and name is not None and mark in b",}":
            yield name, line[start : token.start()]
            name = None
        depth += (mark in b"[{") - (mark in b"]}")


def _text(value: str) -> bytes:
    # Python's escape for a lone surrogate is JSON's too.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")
