-- One row per item that left `items` because its file was modified. The new version is an item of its own.
select
    item_id,
    family_id,
    parent_id,
    custodian,
    collection,
    path,
    location,
    name,
    kind,
    size,
    make_timestamp(modified * 1000000) as modified_at,
    lower(hex(md5)) as md5,
    dedup_key,
    make_timestamp(sent * 1000000) as sent_at,
    subject,
    status,
    source_id,
    load_id
from keyed_items
where state = 'retired'
order by item_id
