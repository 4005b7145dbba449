"""The steps that build the log's schema, in order. A released step is never edited: add another."""

from analysis.log.migrations import condition_keys, first_schema, unlearnings
from analysis.sqlite import Migrations

migrations = Migrations("crowdstage")
migrations(name="001_first_schema")(first_schema.apply)
migrations(name="002_condition_keys")(condition_keys.apply)
migrations(name="003_unlearnings")(unlearnings.apply)
