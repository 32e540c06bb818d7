"""An appointment, a task or a note as iCalendar (RFC 5545)."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import quote

from firstin.exports.natives.content_lines import all_fields, body_of, lines_bytes, parameter, text
from firstin.exports.natives.recurrence import ZONE, Series, read_series, stamp
from firstin.mail.charsets import encode
from firstin.mail.fields import Normal, identity
from firstin.model import Message, plausible

Lines = Iterator[tuple[str, str]]

_COMPONENTS = {"appointment": "VEVENT", "task": "VTODO", "note": "VJOURNAL"}
_ROLES = {
    "from": "ORGANIZER",
    "to": "ATTENDEE;ROLE=REQ-PARTICIPANT",
    "cc": "ATTENDEE;ROLE=OPT-PARTICIPANT",
    "bcc": "ATTENDEE;ROLE=NON-PARTICIPANT",
}
_TASK_STATES = {"1": "IN-PROCESS", "2": "COMPLETED"}
_EPOCH = datetime(1970, 1, 1)


def ical_bytes(message: Message, normal: Normal) -> bytes:
    details, component = dict(message.details or ()), _COMPONENTS[message.kind]
    saved = _EPOCH + timedelta(seconds=plausible(message.modified or message.created) or 0)
    head = [("BEGIN", component), ("UID", identity(normal.fields).hex()[:32]), ("DTSTAMP", f"{stamp(saved)}Z")]
    series = read_series(details) if message.kind == "appointment" else None
    lines = [("BEGIN", "VCALENDAR"), ("VERSION", "2.0"), ("PRODID", "-//firstin//export//EN")]
    lines += series.zone if series else ()
    lines += [*head, *_times(message, details, series), *_described(message, details), ("END", component)]
    for change in series.changes if series else ():
        assert series
        times = zip(("DTSTART", "DTEND", "RECURRENCE-ID"), change.times, strict=True)
        lines += [*head, *(_local(name, time, series) for name, time in times)]
        lines.append(("SUMMARY", text(change.subject or message.subject or "")))
        lines += [("LOCATION", text(change.place or details.get("place", ""))), ("END", component)]
    return lines_bytes([*lines, ("END", "VCALENDAR")])


def moment(value: str | None) -> datetime | None:
    """A time of `details`, in UTC. Outlook writes the year 4501 for none."""
    try:
        found = datetime.fromisoformat((value or "").removesuffix("Z"))
    except ValueError:
        return None
    return found if 1601 < found.year < 4500 else None


def _times(message: Message, details: dict[str, str], series: Series | None) -> Lines:
    if series:
        yield from (_local("DTSTART", series.start, series), _local("DTEND", series.end, series))
        yield "RRULE", series.rule
        yield from (_local("EXDATE", time, series) for time in series.deleted)
        return
    names = {"appointment": {"start": "DTSTART", "end": "DTEND"}, "task": {"start": "DTSTART", "due": "DUE"}}
    for field, name in names.get(message.kind, {"start": "DTSTART"}).items():
        if not (time := moment(details.get(field))):
            continue
        if message.kind == "task" or "all_day" in details:  # the UTC of a local midnight
            yield f"{name};VALUE=DATE", stamp(time + timedelta(hours=13))[:8]
        else:
            yield name, f"{stamp(time)}Z"
    if completed := moment(details.get("completed")):
        yield "COMPLETED", f"{stamp(completed)}Z"


def _local(name: str, time: datetime, series: Series) -> tuple[str, str]:
    if series.is_all_day:
        return f"{name};VALUE=DATE", stamp(time)[:8]
    return f"{name};TZID={ZONE}", stamp(time)


def _described(message: Message, details: dict[str, str]) -> Lines:
    plain, html = body_of(message)
    yield from (("SUMMARY", text(message.subject or "")), ("LOCATION", text(details.get("place", ""))))
    yield from (("DESCRIPTION", text(plain)), ("X-ALT-DESC;FMTTYPE=text/html", text(html)))
    yield "CATEGORIES", ",".join(map(text, details.get("categories", "").splitlines()))
    yield "CLASS", {"2": "PRIVATE", "3": "CONFIDENTIAL"}.get(details.get("sensitivity", ""), "")
    if message.kind == "task":
        yield "STATUS", _TASK_STATES.get(details.get("status", ""), "NEEDS-ACTION")
    elif (state := details.get("meeting_state", "")).isdecimal() and int(state) & 4:
        yield "STATUS", "CANCELLED"
    for role, line in _ROLES.items():
        for name, address in (message.people or {}).get(role, ()):
            # Someone with no address gets the stand-in that Outlook writes.
            target = f"mailto:{quote(encode(address), safe='@+/=')}" if address else "invalid:nomail"
            yield f"{line};CN={parameter(name or address)}", target
    yield from all_fields(message)
