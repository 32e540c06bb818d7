-- One row per item that was read under other hash settings, or by an older reader: what `run --rehash` reads again.
select item_id, file_id
from ledger_items
where
    state = 'present'
    and status <> 'failed'
    and (
        reader_version < getvariable('reader_version')
        or (kind = 'file' and (algorithm <> getvariable('algorithm') or file_mode <> getvariable('file_mode')))
    )
