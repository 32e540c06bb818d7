-- One row per load, promotion, removal, export or change of settings, in the order in which they happened.
select event_id, happened_at, event, detail, item_id, counts::json as counts, settings::json as settings, version
from ledger_history
order by event_id
