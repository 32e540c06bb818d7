-- One row per collection: found = uniques + duplicates + excluded, at each level. Counts are of items.
with collections as (
    select distinct collection_id, custodian, collection
    from ledger_sources
    where collection_id is not null
),

counted as (
    select
        source_id,
        count(*) as found,
        count(*) filter (depth = 0) as families,
        count(*) filter (kind = 'email') as emails,
        count(*) filter (not is_duplicate and status <> 'excluded') as uniques,
        count(*) filter (is_duplicate) as duplicates,
        count(*) filter (not is_custodian_duplicate and status <> 'excluded') as custodian_uniques,
        count(*) filter (is_custodian_duplicate) as custodian_duplicates,
        count(*) filter (not is_collection_duplicate and status <> 'excluded') as collection_uniques,
        count(*) filter (is_collection_duplicate) as collection_duplicates,
        count(*) filter (status = 'excluded') as excluded,
        count(*) filter (status = 'incomplete') as incomplete,
        count(*) filter (status = 'failed') as failed,
        count(*) filter (is_missing) as missing,
        -- An attachment's bytes are part of its email's.
        sum(size) filter (depth = 0) as bytes,
        sum(size) filter (depth = 0 and is_duplicate) as bytes_saved
    from items
    group by source_id
),

by_collection as (
    select collection_id, counted.* exclude (source_id)
    from counted
    inner join ledger_sources using (source_id)
)

select custodian, collection, coalesce(sum(columns(by_collection.* exclude (collection_id))), 0)::bigint
from collections
left join by_collection using (collection_id)
group by collection_id, custodian, collection
order by collection_id
