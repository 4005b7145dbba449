"""The findings for a reader: as words, tables and plots, in a terminal, on a page or in files for a paper."""
