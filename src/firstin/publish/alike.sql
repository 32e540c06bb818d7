-- One row per email that has a new one's header_md5 or Message-ID, the new ones among them.
with likenesses as (
    select unnest([header_md5, edrm_mih]) as likeness
    from built.items
    where item_id > getvariable('last_published')
)

from built.items
where header_md5 in (from likenesses) or edrm_mih in (from likenesses)
