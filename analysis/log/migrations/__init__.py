"""The steps that build the log's schema, in order. A released step is never edited: add another."""

from collections.abc import Container
from sqlite3 import Connection

from analysis.log.migrations import (
    answers,
    budgets,
    condition_keys,
    dialogue_records,
    early_stopping,
    first_schema,
    named_runs,
    returned_models,
    reviews,
    thresholds,
    unlearnings,
    verdicts,
)

STEPS = {
    "001_first_schema": first_schema.apply,
    "002_condition_keys": condition_keys.apply,
    "003_unlearnings": unlearnings.apply,
    "004_budgets": budgets.apply,
    "005_dialogue_records": dialogue_records.apply,
    "006_early_stopping": early_stopping.apply,
    "007_reviews": reviews.apply,
    "008_returned_models": returned_models.apply,
    "009_named_runs": named_runs.apply,
    "010_thresholds": thresholds.apply,
    "011_verdicts": verdicts.apply,
    "012_answers": answers.apply,
}


def applied(db: Connection) -> set[str]:
    """The names of the steps that a database has had."""
    if not db.execute("select 1 from sqlite_master where name = '_sqlite_migrations'").fetchone():
        return set()
    return {name for (name,) in db.execute("select name from _sqlite_migrations where migration_set = 'crowdstage'")}


def pending(db: Connection) -> list[str]:
    """The names of the steps that a database has not had, in order."""
    return sorted(STEPS.keys() - applied(db))


def apply(db: Connection, only: Container[str] = STEPS) -> None:
    """Bring a database up to date, or as far as `only` these steps, whole or not at all."""
    if not pending(db):
        return
    from sqlite_utils import Database, Migrations  # it imports pandas, which a server on a current log does without

    steps = Migrations("crowdstage")
    for name, step in STEPS.items():
        if name in only:
            steps(name=name)(lambda _, step=step: step(db))
    with db:
        db.execute("begin immediate")  # another process may be upgrading it too
        steps.apply(Database(db, execute_plugins=False))
