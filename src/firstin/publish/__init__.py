"""From the ledger to matter.duckdb: build beside the old one, check, rename into place."""
