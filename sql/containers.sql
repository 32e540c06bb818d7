-- One row per mailbox or archive, nested ones too: entries_expected = entries_read + entries_failed.
select
    custodian,
    collection,
    path,
    location,
    format,
    size,
    lower(hex(md5)) as md5,
    entries_read + entries_failed as entries_expected,
    entries_read,
    entries_failed,
    entries_hidden,
    not coalesce(list_contains(problems ->> '$[*].severity', 'error'), false) as is_complete,
    is_missing,
    source_id
from current_containers
inner join ledger_sources using (source_id)
order by file_id, locator nulls first
