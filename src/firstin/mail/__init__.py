"""The normal form of an email's fields: the same for every format that it is stored in."""
