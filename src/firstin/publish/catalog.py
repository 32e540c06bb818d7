"""The steps in sql/, in the order in which they are built, and what is said of each table and column."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from firstin.ledger.views import sql_text

# Working steps, which are not published. The first three decide who is a duplicate.
RANKING = ("keyed_items", "family_keys", "family_ranks")
HELPERS = ("current_containers", "outdated_items", "group_members")
TABLES = (
    "items",
    "email_fields",
    "uniques",
    "duplicates",
    "retired",
    "duplicate_groups",
    "custodian_overlap",
    "collection_summary",
    "custodian_summary",
    "containers",
    "exceptions",
    "near_misses",
    "conflicts",
    "history",
    "sources",
    "matter_summary",
)
VIEWS = ("uniques", "duplicates")  # as tables they would store every item a second time
STORED = ("family_ranks", "group_members")  # working steps that are read many times; the others are views
# Sorted or gathered whole, these would take memory in proportion to the matter, so they are filled by ranges.
RANGED_BY = {"items": "family_id", "duplicate_groups": "original_id"}
CHECKS = ("one_unique_per_group", "attachments_follow_parent", "counts_add_up", "originals_are_unique")


def description(name: str, package: str = "firstin.sql") -> str:
    """The comment that opens the step's file."""
    found = re.match(r"(?:--.*\n)+", sql_text(name, package))
    assert found
    return " ".join(line.removeprefix("--").strip() for line in found[0].splitlines())


@cache
def column_comments() -> dict[str, str]:
    return tomllib.loads(files("firstin.sql").joinpath("columns.toml").read_text(encoding="utf-8"))
