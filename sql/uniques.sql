-- One row per item that is first in at the project level and not excluded: the set to review.
from items
where not is_duplicate and status <> 'excluded'
