"""Fuzzes the parsers with atheris: `python -m fuzz pst --seconds 40`."""
