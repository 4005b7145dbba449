"""The dialogue loop, which people and simulated users all go through."""
