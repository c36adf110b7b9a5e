"""The champion's policy files, one for each table size."""
