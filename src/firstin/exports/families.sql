-- One row per selected family: its ranks inside the selection, and the family that is delivered for it.
select
    *,
    coalesce(
        case getvariable('level')
            when 'project' then original_id
            when 'custodian' then custodian_original_id
            when 'collection' then collection_original_id
        end,
        if(is_excluded, null, family_id)
    ) as delivered_id
from family_ranks
