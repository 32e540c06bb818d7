-- One row per container, as it was when its file was last read.
select ledger_containers.*, ledger_files.is_missing
from ledger_containers
inner join ledger_files on ledger_containers.file_id = ledger_files.file_id and load_id = read_in
