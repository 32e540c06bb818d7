-- One row per affected family whose bytes can be had: from its own place, else from the first identical copy.
with intact as (
    from affected
    anti join failures using (family_id)
)

select family_id, family_id as copy_id
from intact

union all

select family_id, copy_id
from affected
semi join failures using (family_id)
inner join (select match_key, digest, min(family_id) as copy_id from intact group by all) using (match_key, digest)
