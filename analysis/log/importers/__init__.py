"""Making a log from files: a data release, or dialogues in ConvLab's, τ-bench's or our own JSON."""
