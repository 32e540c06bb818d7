-- One row per unique email that has an earlier one's header_md5 or Message-ID, and was kept apart from it.
with likenesses as not materialized (
    select item_id, match_key, is_duplicate, unnest([header_md5::uuid, edrm_mih::uuid]) as likeness
    from items
    where depth = 0 and kind = 'email'
),

split_likenesses as (
    select likeness, min(item_id) as earlier_id, arg_min(match_key, item_id) as earlier_key
    from likenesses
    where likeness is not null
    group by likeness
    having min(match_key) <> max(match_key)
),

pairs as (
    select item_id, min(earlier_id) as earlier_id
    from likenesses
    inner join split_likenesses using (likeness)
    where not is_duplicate and match_key <> earlier_key
    group by item_id
)

select
    pairs.item_id,
    earlier_id,
    [
        field for field in [
            if((one.sent_at, one.sent_stand_in) is distinct from (other.sent_at, other.sent_stand_in), 'sent', null),
            if(
                one.received_at is distinct from other.received_at and 'received' in getvariable('recipe_fields'),
                'received',
                null
            ),
            if(
                one.message_id is distinct from other.message_id and 'message-id' in getvariable('recipe_fields'),
                'message-id',
                null
            ),
            if(one.from_key <> other.from_key, 'from', null),
            if(one.to_key <> other.to_key, 'to', null),
            if(one.cc_key <> other.cc_key, 'cc', null),
            if(one.bcc_key <> other.bcc_key, 'bcc', null),
            if(one.subject_key <> other.subject_key, 'subject', null),
            if(one.body_digest <> other.body_digest, 'body', null),
            if(one.attachments_digest is distinct from other.attachments_digest, 'attachments', null),
            if(one.details_digest is distinct from other.details_digest, 'details', null)
        ] if field is not null
    ] as differing_fields
from pairs
inner join email_fields as one on one.item_id = pairs.item_id
inner join email_fields as other on other.item_id = earlier_id
order by pairs.item_id
