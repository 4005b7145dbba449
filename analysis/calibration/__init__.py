"""Fitting the simulated user to what people did."""
