"""The record of a matter: immutable Parquet segments, named by a manifest that is replaced atomically."""
