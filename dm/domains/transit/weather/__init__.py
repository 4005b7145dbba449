"""The asides: the weather and the time in a city. Start at `asides`."""
