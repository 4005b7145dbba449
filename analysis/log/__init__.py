"""A study's SQLite log: its schema, its migrations, and the typed queries through which all other code reaches it."""
