-- One row per family of the matter: what sql/family_ranks.sql gave when the tables were published.
select
    family_id,
    match_key,
    status = 'excluded' as is_excluded,
    original_id,
    custodian_original_id,
    collection_original_id
from matter.items
where depth = 0
