"""Decide for each document in a stream whether its content has passed before, against a persistent hash table.

intake (lines, batches) ─ records (hashes, metadata) ─ judge (config; working_set over store) ─ answers ─ outputs
"""

from firstin.router.config import default_config
from firstin.router.lines import route_lines
from firstin.router.mappings import route

__all__ = ["default_config", "route", "route_lines"]
