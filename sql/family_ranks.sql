-- One row per family: the first in among its copies at each level, or null if that is the family itself.
select
    family_id,
    match_key,
    is_excluded,
    nullif(first_value(family_id) over in_matter, family_id) as original_id,
    nullif(first_value(family_id) over in_custodian, family_id) as custodian_original_id,
    nullif(first_value(family_id) over in_collection, family_id) as collection_original_id
from family_keys
where not is_excluded
window
    in_matter as (partition by match_key order by ranks_later, family_id),
    in_custodian as (partition by match_key, custodian_id order by ranks_later, family_id),
    in_collection as (partition by match_key, collection_id order by ranks_later, family_id)

union all by name

select family_id, match_key, is_excluded
from family_keys
where is_excluded
