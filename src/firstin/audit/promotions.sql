-- One row per family that a removal makes first in: the widest level at which it does, and in whose place.
select item_id, promoted_at as level, replaced_id, custodian, collection, path, location, name
from decision_changes
inner join ledger_items on item_id = decision_changes.family_id
inner join ledger_sources using (source_id)
where promoted_at is not null
order by item_id
