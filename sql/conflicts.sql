-- One row per duplicate email whose body or attachments differ from its original's. Empty under `standard`.
select
    items.item_id,
    original_id,
    copy.body_digest <> original.body_digest as is_body_different,
    copy.attachments_digest is distinct from original.attachments_digest as is_attachments_different
from items
inner join email_fields as copy on copy.item_id = items.item_id
inner join email_fields as original on original.item_id = original_id
where
    depth = 0
    and not list_has_all(getvariable('recipe_fields'), ['body', 'attachments'])
    and (is_body_different or is_attachments_different)
order by items.item_id
