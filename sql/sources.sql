-- One row per file or folder that was added to a collection.
select source_id, custodian, collection, source_path, is_watched
from ledger_sources
order by source_id
