"""What happened, as tables: read from logs or from CSVs of outcomes, and narrowed to what was asked for."""
