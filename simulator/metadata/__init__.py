"""The metadata file, which configures goals, stages, simulated users, noise and reward."""
