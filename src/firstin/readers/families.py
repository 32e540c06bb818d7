"""The rows of messages: each one's own, and then those of its attachments at every depth."""

from firstin.digests import NO_DIGESTS, Digests, digest_whole
from firstin.ledger.schema import NO_FIELDS, Row
from firstin.mail.charsets import legible
from firstin.mail.fields import Normal, Part, is_whole, normalise_all
from firstin.model import plausible, problems_text
from firstin.readers.found import Mail


def family_rows(run: list[Mail], algorithm: str) -> list[Row]:
    normals = normalise_all([message for _, _, message, _ in run])
    return [row for mail, normal in zip(run, normals, strict=True) for row in _family(mail, normal, algorithm)]


def _family(mail: Mail, normal: Normal, algorithm: str) -> list[Row]:
    ((task, *place), name, size, modified), digests, message, format = mail
    fields, modified = normal.fields, plausible(modified)
    date = plausible(message.sent or message.created) or modified if fields.sent is None else fields.sent
    status, problems = "ok" if normal.is_complete else "incomplete", problems_text(message.problems)
    name = name or fields.subject or ""
    described = (0, name, message.kind, format, size, modified, date, status, problems, None)
    family: list[Row] = [(task, None, 0, *place, *described, *digests, *fields)]
    if normal.parts:
        _add_parts(family, normal, 1, algorithm)
    return family


def _add_parts(family: list[Row], parent: Normal, depth: int, algorithm: str) -> None:
    parent_row, top = len(family) - 1, family[0]
    for part in parent.parts:
        attachment, row = part.attachment, len(family)
        inner = attachment.message
        problems = [*([attachment.problem] if attachment.problem else []), *(inner.problems if inner else [])]
        size = len(attachment.data) if attachment.data is not None else inner and inner.size
        fields = part.normal.fields if part.normal else NO_FIELDS
        name = legible(attachment.name) or fields[0] or ""
        status = "ok" if is_whole(part) else "incomplete" if part.digest else "failed"
        kind = inner.kind if inner else "file"
        described = (depth, name, kind, None, size, None, top[12], status, problems_text(problems), None)
        family.append((top[0], row - parent_row, row, *top[3:6], *described, *_digests(part, algorithm), *fields))
        if part.normal:
            _add_parts(family, part.normal, depth + 1, algorithm)


def _digests(part: Part, algorithm: str) -> Digests:
    """An attachment's `digest` is what it counts as in its parent's key."""
    data = part.attachment.data
    if data is None:
        return NO_DIGESTS._replace(digest=part.digest)
    plain, _, _, shown = digest_whole(data, algorithm, part.digest if part.is_exact else None)
    return Digests(plain, part.digest, None, shown)
