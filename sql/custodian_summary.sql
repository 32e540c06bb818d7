-- One row per custodian: found = uniques + duplicates + excluded, at each level. Counts are of items.
with custodians as (
    select distinct custodian_id, custodian
    from ledger_sources
)

select custodian, sum(columns(collection_summary.* exclude (custodian, collection)))::bigint
from collection_summary
inner join custodians using (custodian)
group by custodian_id, custodian
order by custodian_id
