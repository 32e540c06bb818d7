-- One row per selected copy of a family whose first copy is missing or altered, that one included.
select families.family_id, match_key, digest
from families
inner join ledger_items on item_id = families.family_id
where not is_excluded and match_key in (select match_key from families semi join lost using (family_id))
