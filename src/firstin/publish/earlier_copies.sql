-- One row per published family that matches a new one.
select item_id, is_missing
from published.items
where
    depth = 0
    and match_key in (select match_key from keyed_items where item_id > getvariable('last_published'))
