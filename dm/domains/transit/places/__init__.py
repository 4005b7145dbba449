"""The places that people name, and finding them in a turn. Start at `finder`."""
