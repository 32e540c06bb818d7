-- One row per folder that the scan could not list, as the start of the paths in it.
select source_id, path || '/'::blob as prefix
from scanned
where contains(problem, $reason)
