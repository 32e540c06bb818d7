"""What each step in sql/ reads, taken from its text."""

import re

from firstin.ledger import schema
from firstin.ledger.views import sql_text
from firstin.publish.catalog import HELPERS, RANKING, TABLES

LEDGER = tuple(f"ledger_{table}" for table in ("sources", *schema.TABLES))
STEPS = (*RANKING, *HELPERS, *TABLES)


def inputs_of(step: str) -> list[str]:
    """A step reads only what is built before it, so a later step's name here is that of a subquery."""
    code = re.sub(r"--.*", "", sql_text(step))
    named = set(re.findall(r"\b(?:from|join)\s+(\w+)", code))
    return [name for name in (*LEDGER, *STEPS[: STEPS.index(step)]) if name in named]
