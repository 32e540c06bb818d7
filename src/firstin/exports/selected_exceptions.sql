-- One row per exception of the chosen custodians, and whether it is the selection's. A condition cannot be asked of
-- what was never read, so that is taken to belong to the selection if other things in the same file do.
select
    exceptions.*,
    case
        when not getvariable('has_condition') then true
        when item_id is not null then family_id in (select family_id from families)
        else (exceptions.source_id, exceptions.path) in (select (source_id, path) from selection)
    end as is_selected
from matter.exceptions
left join matter.items using (item_id)
where exceptions.source_id in (select source_id from chosen_sources)
