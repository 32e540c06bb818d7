"""A contact or a distribution list as a vCard 3.0 (RFC 2426), the version that Outlook and phones all read."""

from collections.abc import Iterator
from datetime import timedelta

from firstin.exports.natives.content_lines import all_fields, body_of, lines_bytes, text
from firstin.exports.natives.ical import moment
from firstin.mail.fields import Normal, identity
from firstin.model import Message

_SIMPLE = {
    "nickname": "NICKNAME",
    "job_title": "TITLE",
    "profession": "ROLE",
    **dict.fromkeys(("business_phone", "business_phone2", "company_phone"), "TEL;TYPE=WORK,VOICE"),
    **dict.fromkeys(("home_phone", "home_phone2"), "TEL;TYPE=HOME,VOICE"),
    **dict.fromkeys(("other_phone", "assistant_phone", "callback_phone", "radio_phone"), "TEL;TYPE=VOICE"),
    "mobile_phone": "TEL;TYPE=CELL,VOICE",
    "primary_phone": "TEL;TYPE=PREF",
    "car_phone": "TEL;TYPE=CAR",
    "pager": "TEL;TYPE=PAGER",
    "isdn": "TEL;TYPE=ISDN",
    "business_fax": "TEL;TYPE=WORK,FAX",
    "home_fax": "TEL;TYPE=HOME,FAX",
    "other_fax": "TEL;TYPE=FAX",
}
_EMAILS = [f"email{number}{more}" for number in (1, 2, 3) for more in ("", "_original")] + ["email", "smtp_address"]
_ADDRESSES = {"business": "WORK", "home": "HOME", "other": "POSTAL"}


def vcard_bytes(message: Message, normal: Normal) -> bytes:
    uid = ("UID", identity(normal.fields).hex()[:32])
    return lines_bytes(
        [("BEGIN", "VCARD"), ("VERSION", "3.0"), uid, *_lines(message), *all_fields(message), ("END", "VCARD")]
    )


def _lines(message: Message) -> Iterator[tuple[str, str]]:
    details = dict(message.details or ())

    def parts(*names: str) -> str:
        return ";".join(text(details.get(name, "")) for name in names)

    yield "FN", text(details.get("display_name") or message.subject or details.get("company") or " ")
    yield "N", parts("surname", "given_name", "middle_name", "prefix", "suffix")
    yield "ORG", parts("company", "department").removesuffix(";")
    yield from ((line, parts(name)) for name, line in _SIMPLE.items())
    addresses = (details.get(name, "") for name in _EMAILS)
    yield from (("EMAIL;TYPE=INTERNET", text(one)) for one in dict.fromkeys(addresses) if "@" in one)
    for kind, label in _ADDRESSES.items():
        address = parts(
            *(f"{kind}_{part}" for part in ("po_box", "", "street", "city", "region", "postal_code", "country"))
        )
        yield f"ADR;TYPE={label}", address if address.strip(";") else ""
        yield f"LABEL;TYPE={label}", parts(f"{kind}_address")
    yield from (("URL", parts(name)) for name in ("web_page", "business_web_page", "personal_web_page"))
    if birthday := moment(details.get("birthday")):  # Outlook keeps the UTC of a local midnight
        yield "BDAY", (birthday + timedelta(hours=12)).date().isoformat()
    yield "CATEGORIES", ",".join(map(text, details.get("categories", "").splitlines()))
    members = f"Members:\n{details['members']}" if "members" in details else ""
    yield "NOTE", text(f"{body_of(message)[0]}\n\n{members}".strip())
