-- One row per item and per container that the ledger takes to be in its source.
from ledger_items
where state = 'present'

union all by name

select *, 0 as depth, 'file' as kind
from current_containers
where not is_missing
