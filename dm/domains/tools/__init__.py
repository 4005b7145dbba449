"""A domain of the researcher's own tools, database and scenarios."""
