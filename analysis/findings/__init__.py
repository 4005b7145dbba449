"""What the results say. Each module answers one question, as a part of the JSON that `report --json` prints."""
