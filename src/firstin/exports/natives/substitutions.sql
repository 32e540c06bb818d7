-- One row per note for the log: what was done about each first copy that is missing or altered.
with outcomes as (
    select
        family_id,
        delivered_id,
        copy_id,
        cause,
        family_id in (select item_id from natives where link is not null) as has_native
    from families
    inner join (select family_id, min(cause) as cause from failures group by family_id) using (family_id)
    left join intact_copies using (family_id)
    where
        (family_id = delivered_id or family_id in (from lost))
        and family_id not in (select item_id from standing)
)

select
    item_id,
    if(has_native or outcomes.family_id <> delivered_id, 'warning', 'error') as severity,
    case
        when has_native then 'native taken from an identical copy'
        when outcomes.family_id <> delivered_id then 'duplicate delivered instead'
        else 'no native'
    end as reason,
    case
        when has_native then concat(cause, '; the bytes are those of ', control_number(copy_id))
        when outcomes.family_id <> delivered_id then concat(cause, '; ', control_number(delivered_id), ' is delivered')
        else cause
    end as detail
from outcomes
inner join matter.items using (family_id)
where depth = 0 or reason = 'no native'
