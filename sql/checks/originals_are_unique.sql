-- items: each duplicate names an original with its own key, and no original is itself a duplicate at that level.
with tops as not materialized (
    from items
    where depth = 0
)

select 'project' as level, copy.item_id
from (from tops where is_duplicate) as copy
anti join (from tops where not is_duplicate) as original
    on original.item_id = copy.original_id and original.match_key = copy.match_key

union all

select 'custodian', copy.item_id
from (from tops where is_custodian_duplicate) as copy
anti join (from tops where not is_custodian_duplicate) as original
    on original.item_id = copy.custodian_original_id and original.match_key = copy.match_key

union all

select 'collection', copy.item_id
from (from tops where is_collection_duplicate) as copy
anti join (from tops where not is_collection_duplicate) as original
    on original.item_id = copy.collection_original_id and original.match_key = copy.match_key
