"""Judging a study again, in the domain that it ran on."""

from functools import partial
from pathlib import Path

from analysis.log.database import Log
from analysis.replays import verdicts
from dm.domains.tools.logged import LoggedToolDomain
from dm.slots import ActLevelDomain
from webchat.study.logged_domain import domain_of_log, table_in


def rejudge(source: Path | str, dry_run: bool = False) -> verdicts.Rejudged:
    """Apply today's judges to a study's log. The earlier verdicts are kept, and no learner changes.

    Args:
        source: A study's folder, or a log's file.
        dry_run: Only work out what would change.

    Returns:
        The count of `stages` that were judged, and the `changes` to their verdicts.

    Example:
        for change in webchat.rejudge("my-study").changes:
            print(change.dialogue, change.before, change.after)
    """
    source = Path(source)
    with Log.for_reading(source, rehearsal=False) as log:  # which refuses a folder that has no log
        if dry_run:
            return verdicts.rejudge(log, partial(_domain, source), save=False)
    with Log.for_writing(source) as log:
        return verdicts.rejudge(log, partial(_domain, source))


def _domain(source: Path, log: Log) -> ActLevelDomain:
    """Take the domain from the log where that is enough, since the study's files may have changed since."""
    logged = log.simulation().domain
    return logged if isinstance(logged, LoggedToolDomain) else table_in(log) or domain_of_log(log, source, {})
