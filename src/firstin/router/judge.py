"""Apply the rules to each record of a batch, in order."""

from collections.abc import Callable, Sequence

from firstin.router.config import REFERENCE_ACTIONS, Config, Rule
from firstin.router.model import ABSENT, DUPLICATE, FAILURE, PASSED, SUCCESS, Record, Verdict
from firstin.router.schema import Row
from firstin.router.store import Store
from firstin.router.working_set import WorkingSet

# An action gets the record and the stored original that its rule matched, and returns the rows that it orphaned.
Action = Callable[[WorkingSet, Record, Row | None], list[Row] | None]


class Judge:
    def __init__(self, config: Config) -> None:
        kinds = set(REFERENCE_ACTIONS.values())
        self._for_new_hash = {kind: _actions(config.rule_for_new_hash(kind)) for kind in kinds}
        self._for_seen_hash = {
            kind: [(rule, _actions(rule)) for rule in config.rules_for(kind) if rule.seen is not False]
            for kind in kinds
        }
        rule = next((rule for rule in config.rules_for("delete") if rule.seen is None), None)
        needs_hash = rule.needs_hash if rule else config.deletes_use_hash
        self._for_no_hash = None if needs_hash else _actions(rule)

    def judge(self, store: Store, records: Sequence[Record]) -> list[Verdict]:
        """The verdicts. Their effects are written in the store's open transaction."""
        rows = WorkingSet(store, [record for record in records if record.problem is None])
        verdicts = [self._verdict(rows, record) for record in records]
        rows.write()
        return verdicts

    def _verdict(self, rows: WorkingSet, record: Record) -> Verdict:
        if record.problem is not None:
            return Verdict(FAILURE, reason=record.problem)
        match = None
        if record.hash in rows.originals:
            actions, match = self._first_rule_that_fits(record, rows.originals[record.hash])
        elif record.hash:
            actions = self._for_new_hash[record.action]
        elif self._for_no_hash is not None:
            actions = self._for_no_hash
        else:
            return Verdict(FAILURE, reason="missing hash: this configuration needs one to delete")

        orphans: list[Row] = []
        for action in actions:
            if lost := action(rows, record, match):
                orphans += lost
        if match is None and not orphans and record.warning is None:
            return PASSED
        to_send = _references(orphans, record) if orphans else ()
        if match is not None and set_match_fields in actions:
            return Verdict(DUPLICATE, (match.reference, match.source, match.identifier), to_send, record.warning)
        return Verdict(SUCCESS, None, to_send, record.warning) if to_send or record.warning else PASSED

    def _first_rule_that_fits(self, record: Record, originals: Sequence[Row]) -> tuple[Sequence[Action], Row | None]:
        for rule, actions in self._for_seen_hash[record.action]:
            if match := _match(rule, record, originals):
                return actions, match
        return (), None


def _match(rule: Rule, record: Record, originals: Sequence[Row]) -> Row | None:
    """The first original with all the equal details, unless one of those shares a detail that must differ."""
    for detail in rule.equal:
        value = getattr(record, detail)
        originals = [row for row in originals if getattr(row, detail) == value]
    for detail in rule.not_equal:
        for row in originals:
            if getattr(row, detail) == getattr(record, detail):
                return None
    return originals[0] if originals else None


def _references(orphans: list[Row], record: Record) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.reference for row in sorted(orphans) if row.reference != record.reference))


def _own_row(rows: WorkingSet, record: Record) -> Row | None:
    """A reference has at most one row for each hash."""
    for row in rows.held.get(record.reference, ()):
        if row.hash == record.hash:
            return row
    return None


def _still_stored(rows: WorkingSet, match: Row | None) -> Row | None:
    if match is not None:
        for row in rows.originals.get(match.hash, ()):
            if row.id == match.id:
                return row
    return None


def _free_own_row(rows: WorkingSet, record: Record) -> bool:
    """Forget that the reference was a duplicate of this hash. False if it is an original of it, which stays."""
    own = _own_row(rows, record)
    if own is not None and own.original_id:
        rows.drop([own])
    return own is None or bool(own.original_id)


def add_hash(rows: WorkingSet, record: Record, match: Row | None) -> None:
    if record.reference not in rows.held or _free_own_row(rows, record):
        rows.add(record)


def delete_hash(rows: WorkingSet, record: Record, match: Row | None) -> list[Row]:
    return rows.drop(rows.originals.get(record.hash, ()))


def delete_hash_by_reference(rows: WorkingSet, record: Record, match: Row | None) -> list[Row] | None:
    return rows.drop(rows.held[record.reference]) if record.reference in rows.held else None


def delete_hash_by_source(rows: WorkingSet, record: Record, match: Row | None) -> list[Row] | None:
    return None if record.source in (ABSENT, '""') else rows.drop_with("source", record.source)


def delete_hash_by_identifier(rows: WorkingSet, record: Record, match: Row | None) -> list[Row] | None:
    return None if record.identifier in (ABSENT, '""') else rows.drop_with("identifier", record.identifier)


def update_hash_details(rows: WorkingSet, record: Record, match: Row | None) -> None:
    if original := _still_stored(rows, match):
        if not _free_own_row(rows, record):
            original = _own_row(rows, record) or original
        details = (record.reference, record.source, record.identifier)
        if (original.reference, original.source, original.identifier) != details:
            rows.replace(original, record)


def not_duplicate(rows: WorkingSet, record: Record, match: Row | None) -> None:
    _free_own_row(rows, record)


def set_match_fields(rows: WorkingSet, record: Record, match: Row | None) -> None:
    if (original := _still_stored(rows, match)) and _free_own_row(rows, record):
        rows.add(record, original.id)


_BY_NAME: dict[str, Action] = {
    "add hash": add_hash,
    "delete hash": delete_hash,
    "delete hash by reference": delete_hash_by_reference,
    "delete hash by source": delete_hash_by_source,
    "delete hash by identifier": delete_hash_by_identifier,
    "update hash details": update_hash_details,
    "not duplicate": not_duplicate,
    "set match fields": set_match_fields,
}


def _actions(rule: Rule | None) -> Sequence[Action]:
    return [_BY_NAME[name] for name in rule.actions] if rule else []
