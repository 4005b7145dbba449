"""Any domain that is a table or a few: a folder with a `domain.toml`."""
