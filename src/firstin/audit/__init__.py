"""Defending and correcting a matter: explain, compare, remove, rename, exclude and verify."""
