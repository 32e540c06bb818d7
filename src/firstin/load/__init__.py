"""From sources to the ledger: scan, plan, read, seal, confirm."""
