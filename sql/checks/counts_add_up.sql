-- custodian_summary: found = unique + duplicate + excluded at each level, and every item of the ledger is counted.
select found
from (from custodian_summary union all by name from collection_summary)
where
    found <> uniques + duplicates + excluded
    or found <> custodian_uniques + custodian_duplicates + excluded
    or found <> collection_uniques + collection_duplicates + excluded

union all

select coalesce(sum(found), 0) as counted
from custodian_summary
having counted <> (select count(*) from ledger_items where state <> 'retired')
