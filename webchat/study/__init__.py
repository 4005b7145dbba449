"""A study's folder: its `study.toml`, the files that it names, and its batches."""
