"""Setting up a run's own log, with the tasks that people meet and copies of the study's learners."""

from itertools import product
from math import ceil

from analysis.log.batches import all_batches, next_task_seed, update_batch
from analysis.log.conditions import set_lesson_limit
from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from analysis.log.runs import tasks_done_by_people
from analysis.log.tasks import add_task
from webchat.rehearsal.plan import Plan
from webchat.rehearsal.worker import BATCH
from webchat.study.batches import Batches, Terms
from webchat.study.design import changed_design
from webchat.study.resources import StudyResources

COPIED_AT = "learners copied at revision"  # a setting of a run whose learners had lessons from people


def set_up(log: Log, live: Log, resources: StudyResources, plan: Plan) -> None:
    """Open a run's batch in its empty log."""
    log.set_setting("simulated", True)
    Batches(resources.folder, log).new(BATCH, Terms(plan.workers, plan.tasks), resources)
    with log.transaction():
        _share_tasks(log, live, resources, plan)
        _copy_learners(log, live)


def _share_tasks(log: Log, live: Log, resources: StudyResources, plan: Plan) -> None:
    """Take the tasks that people have done, and draw the rest as the batch that is open, or the next, will draw its."""
    recruiting = [batch for batch in all_batches(live) if batch["status"] != "closed" and not batch["pilot"]]
    task_seed = recruiting[-1]["task_seed"] if recruiting else next_task_seed(live)
    update_batch(log, BATCH, task_seed=task_seed)
    if changed_design(live, resources.design):  # their tasks may mean nothing in the study as it is now
        return
    done = tasks_done_by_people(live)
    places = list(product(range(ceil(plan.workers / len(resources.study.conditions))), range(1, plan.tasks + 1)))
    in_place = {(task.block, task.position): task.spec for task in done if task.task_seed == task_seed}
    specs = {place: in_place[place] for place in places if place in in_place}  # so that none is drawn a second time
    placed = set(specs.values())
    others = dict.fromkeys(task.spec for task in done if task.spec not in placed)
    specs |= zip([place for place in places if place not in specs], others, strict=False)
    for (block, position), spec in specs.items():
        add_task(log, BATCH, block, position, spec)


def _copy_learners(log: Log, live: Log) -> None:
    """A condition that people have already met starts from where it stands."""
    history, conditions = LearnerHistory(live), log.conditions()
    for name, condition in live.conditions().items():
        if conditions.get(name) == condition and history.has_run(name):
            version, copy = history.latest_version(name), LearnerHistory(log)
            copy.discard(name)
            copy.begin(name, history.current_policy(condition))
            if version:
                log.set_setting(COPIED_AT, history.revision())
            if not isinstance(condition.learn, bool):
                set_lesson_limit(log, name, max(condition.learn - version, 0))
