-- One row per item or container that was read under other hash settings, or by an older reader:
-- what `run --rehash` reads again.
select item_id, file_id
from ledger_items
where
    state = 'present'
    and status <> 'failed'
    and (
        reader_version < getvariable('reader_version')
        or (kind = 'file' and (algorithm <> getvariable('algorithm') or file_mode <> getvariable('file_mode')))
    )

union all

-- Only the mode `full` takes a container's MD5.
select null, file_id
from current_containers
where md5 is null and getvariable('file_mode') = 'full' and not is_missing
