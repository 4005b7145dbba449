"""Outside bots. Each is a whole system: it takes text, and gives text and the tool calls that it made."""
