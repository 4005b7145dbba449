"""The files that commands write: spreadsheets, folders of results, and backups of a log."""
