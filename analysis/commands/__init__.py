"""The commands that read logs, and run experiments. Each is a thin shell over the package's API."""

from analysis.commands import copies, lab, reports

COMMANDS = [*reports.COMMANDS, *copies.COMMANDS, *lab.COMMANDS]
