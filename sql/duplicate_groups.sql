-- One row per group of two or more matching families: its original, and who holds the copies where.
with groups as (
    select
        group_id,
        count(*) as copies,
        sum(saved)::bigint as bytes_saved,
        list_sort(list((family_id, custodian, place))) as members
    from group_members
    group by group_id
)

select
    group_id as original_id,
    dedup_key,
    kind,
    name,
    size,
    copies,
    bytes_saved,
    each_once([member[2] for member in members]) as all_custodians,
    [member[3] for member in members] as all_paths
from groups
inner join items on items.item_id = group_id
order by original_id
