-- One row per file of a source that has moved: whether it is at the new place, and with the stamps that it has there.
select
    known.* replace (scanned.mtime_ns as mtime_ns, scanned.ctime_ns as ctime_ns),
    coalesce(scanned.size = known.size, false) as is_found,
    -- FAT keeps times to two seconds.
    is_found and abs(scanned.mtime_ns - known.mtime_ns) <= 2000000000 as is_unchanged
from ledger_files as known
left join scanned using (path)
where source_id = ? and not is_missing
