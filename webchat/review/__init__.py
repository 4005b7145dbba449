"""What a researcher does about the work that came in: reading it, excluding it, erasing it."""
