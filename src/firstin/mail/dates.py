"""The instant that a Date header names.

The standard library's parser guesses: it reads "10:00 PM" as ten in the morning in an unknown zone, which would
merge two emails. Here a date is either understood in full, or not at all.
"""

import re
from datetime import UTC, date, datetime
from functools import lru_cache

_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?))?"
_ZONE = r"(?P<zone>[^(]{0,24})(?:\(.*\)\s*)?"
_WEEKDAY = r"\s*(?:[a-z]{3,9}\.?(?:,\s*|\s+))?"
_FLAGS = re.IGNORECASE | re.ASCII | re.DOTALL
_DAY_FIRST = re.compile(
    rf"{_WEEKDAY}(?P<day>\d\d?[\s-]+[a-z]{{3,9}}[\s-]+\d{{2,4}}),?\s+{_TIME}(?!\d)\s*{_ZONE}", _FLAGS
)
_MONTH_FIRST = re.compile(rf"{_WEEKDAY}(?P<day>[a-z]{{3,9}}\s+\d\d?,?\s+\d{{4}}),?\s+(?:at\s+)?{_TIME}{_ZONE}", _FLAGS)
_CTIME = re.compile(rf"{_WEEKDAY}([a-z]{{3}}\s+\d\d?)\s+([\d:]+(?:\s+[a-z]{{1,4}})?)\s+(\d{{4}})(.*)", _FLAGS)
_OFFSET = re.compile(r"(?:gmt|utc?)?([+-])(\d\d?):?([0-5]\d)(?:\s+[a-z]{1,5})?")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
# The zone names of RFC 5322, and a few more that have only one meaning.
_ZONE_HOURS = {
    **dict.fromkeys(("", "z", "ut", "utc", "gmt"), 0),
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "cet": 1,
    "met": 1,
    "cest": 2,
    "mest": 2,
    "eet": 2,
    "eest": 3,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
}
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def parse_date(text: str) -> int | None:
    """Whole seconds since 1970. No zone is UTC."""
    if len(text) > 200:
        return None
    found = _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text)
    if not found:
        if ctime := _CTIME.fullmatch(text):
            found = _MONTH_FIRST.fullmatch(ctime.expand(r"\1 \3 \2\4"))
        if not found:
            return _parse_iso(text.strip())
    day, hour_text, minute_text, second_text, zone = found.groups("0")
    hour, minute, second = int(hour_text), int(minute_text), int(second_text)
    midnight, (half, offset) = _midnight(day), _half_and_offset(zone)
    if midnight is None or offset is None or hour > (12 if half else 23) or minute > 59 or second > 60:
        return None
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return midnight + hour * 3600 + minute * 60 + second - offset


@lru_cache(maxsize=16384)
def _midnight(text: str) -> int | None:
    day, month, year_text = re.findall(r"\w+", text.lower())
    if day.isalpha():
        day, month = month, day
    year = int(year_text)
    if len(year_text) < 4:  # RFC 5322, 4.3
        year += 2000 if year < 50 else 1900
    try:
        return (date(year, _MONTHS[month], int(day)).toordinal() - _EPOCH_DAY) * 86400
    except (KeyError, ValueError):
        return None


@lru_cache(maxsize=1024)
def _half_and_offset(text: str) -> tuple[str, int | None]:
    """From what follows the time: am, pm or nothing, and the zone's seconds east of UTC."""
    text = text.strip().lower()
    half = text[:2] if text[:2] in ("am", "pm") else ""
    text = text.removeprefix(half).strip()
    if offset := _OFFSET.fullmatch(text):
        return half, int(f"{offset[1]}1") * (int(offset[2]) * 3600 + int(offset[3]) * 60)
    return half, _ZONE_HOURS[text] * 3600 if text in _ZONE_HOURS else None


def _parse_iso(text: str) -> int | None:
    if ":" not in text:  # a day with no time is no instant
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).timestamp())
