-- One row per collection that holds items: what was ingested, and the last load that added to it.
select
    min(source_id) as source_id,
    count(*) as "dagster/row_count",
    count(*) filter (depth = 0 and kind = 'file') as files,
    count(*) filter (depth = 0 and kind = 'email') as emails,
    count(*) filter (depth > 0) as attachments,
    count(*) filter (status <> 'ok') as not_fully_read,
    count(*) filter (state = 'missing') as missing,
    count(*) filter (state = 'retired') as retired,
    coalesce(sum(size) filter (depth = 0), 0)::bigint as bytes,
    max(load_id) as last_load_id
from ledger_items
inner join ledger_sources using (source_id)
group by collection_id
