-- One row per file of which only a sample was read, and whose sample matches another file's.
with sampled as (
    select item_id, file_id, size, sample, digest, file_mode, state, load_id
    from ledger_items
    where sample is not null and kind = 'file' and state <> 'retired'
),

doubtful as (
    select size, sample
    from sampled
    group by all
    having
        count(*) > 1
        -- Without confirming, a sample decides only against other samples that were taken on those terms.
        and bool_or(digest is not null or file_mode = 'partial')
        and ($everything or bool_or(file_id in (select file_id from planned)))
)

select ledger_files.*, item_id
from sampled
semi join doubtful using (size, sample)
inner join ledger_files using (file_id)
where digest is null and state = 'present'
order by item_id
