"""Each module measures some of the figures in docs/figures.md. Run one with `python -m benchmarks.NAME`."""

import sys

COMMAND = [sys.executable, "-m", "crowdstage"]
