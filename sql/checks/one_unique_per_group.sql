-- items: each group of matching families has exactly one unique, at each level.
with tops as not materialized (
    from items
    where depth = 0 and status <> 'excluded'
)

select 'project' as level, min(item_id) as item_id
from tops
group by match_key
having count(*) filter (not is_duplicate) <> 1

union all

select 'custodian', min(item_id)
from tops
group by match_key, custodian
having count(*) filter (not is_custodian_duplicate) <> 1

union all

select 'collection', min(item_id)
from tops
group by match_key, custodian, collection
having count(*) filter (not is_collection_duplicate) <> 1
