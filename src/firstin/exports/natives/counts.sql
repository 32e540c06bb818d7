-- One row: what became of the natives.
select
    count(link) as natives,
    count(*) filter (reason = 'native taken from an identical copy') as stand_ins,
    count(*) filter (reason = 'duplicate delivered instead') as replaced,
    count(*) filter (severity = 'error') as without_native
from natives
