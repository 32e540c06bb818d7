-- One row per source of which the export delivers or names anything.
select source_id from selection
union
select source_id from selected_exceptions where is_selected
order by source_id
