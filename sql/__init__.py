"""One select a file; the file's name is the table's."""
