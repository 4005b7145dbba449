"""The researcher's pages, under /admin."""
