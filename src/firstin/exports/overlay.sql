-- One row per document of an earlier export that has changed, with all its fields, or that is withdrawn.
with changed as (
    select item_id
    from standing
    inner join delivered using (item_id)
    where standing.fingerprint <> delivered.fingerprint
),

first_copies as (
    select match_key, min(item_id) as first_id
    from delivered
    group by match_key
),

withdrawn as (
    select item_id, coalesce(delivered_id, first_id) as replacement_id
    from (from standing anti join delivered using (item_id)) as gone
    left join first_copies using (match_key)
    left join families on families.family_id = gone.item_id
)

select
    item_id,
    "Control Number",
    'update' as "Action",
    null::text as "Replaced By",
    * exclude (item_id, "Control Number")
from full_set
semi join changed using (item_id)

union all by name

select
    item_id,
    control_number(item_id) as "Control Number",
    'withdraw' as "Action",
    control_number(replacement_id) as "Replaced By"
from withdrawn
