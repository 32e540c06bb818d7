-- One row per pair of custodians who hold copies of the same families. Each pair stands once.
-- Groups with the same holders are counted first: a mailing to 500 people would otherwise make 124,750 rows.
with holder_sets as (
    select list_sort(all_custodians) as holders, count(*) as families, sum(size) as bytes
    from duplicate_groups
    where len(all_custodians) > 1
    group by all
),

holdings as (
    select set_id, families, bytes, unnest(holders) as custodian
    from (select *, row_number() over () as set_id from holder_sets)
)

select
    one.custodian,
    other.custodian as other_custodian,
    sum(one.families)::bigint as shared_families,
    sum(one.bytes)::bigint as shared_bytes
from holdings as one
inner join holdings as other on one.set_id = other.set_id and one.custodian < other.custodian
group by all
order by all
