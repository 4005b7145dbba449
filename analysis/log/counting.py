"""Which dialogues count in a result, as SQL that every query shares. docs/statistics.md gives the reasons."""

# A dialogue counts once it has a typed turn and is closed, unless its simulated user spoiled it.
COUNTED = (
    "dialogues.status not in ('active', 'spoiled') and exists (select 1 from turns where turns.dialogue = dialogues.id)"
)
PILOT = "dialogues.batch in (select name from batches where pilot)"
EXCLUDED = (
    "exists (select 1 from exclusions where exclusions.worker = dialogues.worker"
    " and exclusions.batch = dialogues.batch and lifted_at is null)"
)
ANALYSED = f"{COUNTED} and not {PILOT} and not {EXCLUDED}"  # unless the researcher asks for others
# Of a stage. Where the judge's verdict is unknown, the worker's stands in, and whatever shows a rate says so.
PASSED = "coalesce(success, opinion, 0)"
