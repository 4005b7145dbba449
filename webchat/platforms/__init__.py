"""The places that workers come from."""
