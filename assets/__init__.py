"""Dagster assets and checks: a thin layer over the engine."""
