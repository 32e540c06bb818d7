-- items: each attachment has a parent, and that parent's family and tags.
with decisions as not materialized (
    select
        item_id,
        parent_id,
        hash(
            family_id, is_duplicate, is_custodian_duplicate, is_collection_duplicate, original_id,
            custodian_original_id, collection_original_id
        ) as decision
    from items
)

select child.item_id
from decisions as child
anti join decisions as parent on parent.item_id = child.parent_id and parent.decision = child.decision
where child.parent_id is not null
