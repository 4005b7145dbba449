"""The worker's side: taking a place, the protocol, and leaving."""
