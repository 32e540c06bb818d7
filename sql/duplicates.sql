-- One row per item whose family is a copy of an earlier one, anywhere in the matter.
from items
where is_duplicate
