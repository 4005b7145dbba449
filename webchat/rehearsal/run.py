"""A rehearsal: simulated workers do a study, through the code that serves people.

It runs on a log of its own, which is then stored whole inside the study's. So no query can mix it with people's
results, its learners are copies, and it does not fix the settings as a worker's visit does.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from analysis.log import simulated_dialogues
from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from analysis.log.messages import delete_messages
from analysis.log.runs import Run, all_runs, keep_run, remove_what_people_taught
from analysis.log.simulated_dialogues import FailedTurns, SpoiledDialogue, Tokens
from dm.errors import InputError
from webchat.rehearsal import unfinished
from webchat.rehearsal.crowd import SimulatedCrowd
from webchat.rehearsal.live_copy import LiveCopy
from webchat.rehearsal.misses import MissedTurn, slu_misses
from webchat.rehearsal.plan import Plan
from webchat.rehearsal.setting_up import COPIED_AT, set_up
from webchat.rehearsal.users import user_factory
from webchat.study.batches import Batches
from webchat.study.resources import StudyResources

MAX_DIALOGUES = 5000  # its log is stored as one value, and SQLite takes up to 1 GB
MAX_BESIDE_WORKERS = 300  # storing more would hold up their chats
MAX_AT_ONCE = 256


class RunSummary(NamedTuple):
    """How a rehearsal went."""

    user: str
    planned: int  # dialogues
    finished: int
    spoiled: list[SpoiledDialogue]
    tokens: Tokens
    slu_misses: list[MissedTurn]
    stopped: str | None  # why it ended early, if it did
    is_stored: bool  # a run in which no dialogue was finished replaces no other
    failed_surveys: list[str]  # why each was left blank, since the run began or resumed
    messages: int  # those that were checked for SLU misses: all that got a reply, but for deliberate slips
    failed_turns: list[FailedTurns]


def rehearse(
    folder: Path,
    workers: int,
    tasks: int = 3,
    seed: int = 1,
    users: Path | None = None,
    user: str = "",
    *,
    at_once: int | None = None,
    max_tokens: int | None = None,
    restart: bool = False,
    announce: Callable[[str], object] = lambda _: None,
    live_copy: LiveCopy | None = None,
) -> RunSummary:
    """Have simulated workers do a study, and store the run in place of that user's last one.

    An unfinished run of a model or a function goes on from where it was stopped.

    Args:
        folder: The study's folder.
        workers: How many simulated workers take part.
        tasks: How many tasks each does.
        seed: The seed of their choices and personas.
        users: A metadata file with the rule-based user's settings, in place of the study's.
        user: The name of a simulated user; by default, the domain's usual one.
        at_once: The most workers at a time. By default 8 for a model or a function, and 1 for our own users.
        max_tokens: No request is made once the run has cost this many, the bots' included.
        restart: Whether to discard an unfinished run.
        announce: Called with the size of the run, before anything is spent.
        live_copy: From `watching`, to show the run in a monitor. The workers then go slowly enough to follow.

    Returns:
        Its counts of dialogues and tokens, and the turns that the SLU missed.

    Example:
        rehearse(Path("my-study"), workers=20, user="gpt", max_tokens=500_000)
    """
    if workers * tasks > MAX_DIALOGUES:
        raise InputError(f"A rehearsal has at most {MAX_DIALOGUES:,} dialogues. Lower --workers or --tasks.")
    if at_once is not None and not 1 <= at_once <= MAX_AT_ONCE:
        raise InputError(f"--at-once is {at_once:,}. Give a number from 1 to {MAX_AT_ONCE}.")
    resources = StudyResources.for_folder(folder)
    factory = user_factory(user, resources, users)
    resources.check()
    plan = Plan(workers, tasks, seed, min(at_once or factory.usual_at_once, workers), max_tokens, bool(live_copy))
    size = {"workers": workers, "tasks": tasks, "seed": seed}
    run = factory.run._replace(settings=json.dumps(json.loads(factory.run.settings) | size))
    scratch = live_copy.folder if live_copy else None  # whose owner clears it, even if this process is ended
    with (
        Log.for_writing(folder) as live,
        unfinished.working_folder(folder, run.name, factory.can_resume, scratch) as working,
    ):
        if plan.dialogues > MAX_BESIDE_WORKERS and Batches(folder, live).are_in_use():
            raise InputError(f"Workers are chatting. Rehearse at most {MAX_BESIDE_WORKERS:,} dialogues, or wait.")
        with _open_run(working, live, resources, run, plan, restart) as log:
            announce(_announcement(run.name, plan, log, bool(run.model or run.function)))
            crowd = SimulatedCrowd(resources, factory, plan, log)
            stopped = crowd.play(working, lambda: live_copy.update_if_due(log) if live_copy else None)
            summary = _store(log, working, live, resources, run, crowd)
            if live_copy:
                live_copy.update(log)
        is_outage = stopped and stopped.cause == "outage"
        if not stopped or (is_outage and not summary.finished and not any(summary.tokens)):
            unfinished.discard(working)
    if is_outage:
        raise InputError(f"{stopped} {summary.finished:,} dialogue(s) are finished. Put that right, and run it again.")
    return summary


def _open_run(working: Path, live: Log, resources: StudyResources, run: Run, plan: Plan, restart: bool) -> Log:
    """Open the log of the unfinished run, or of a new one."""
    if restart or not unfinished.can_go_on(working, run, resources):
        unfinished.discard(working)
        working.mkdir(mode=0o700, parents=True)
        with Log.for_writing(working) as log:
            set_up(log, live, resources, plan)
            unfinished.mark_as_begun(log, run, resources)
    return Log.for_writing(working)


def _announcement(user: str, plan: Plan, log: Log, is_a_model: bool) -> str:
    done = simulated_dialogues.count_surveyed(log)
    spent = sum(simulated_dialogues.tokens_spent(log))
    cap = "no cap on tokens" if plan.max_tokens is None else f"a cap of {plan.max_tokens:,} tokens"
    size = f"{plan.dialogues:,} dialogues ({plan.workers:,} workers, {plan.tasks} task(s) each)"
    if not is_a_model and plan.max_tokens is None:
        return f"The simulated user {user!r} will play {size}."
    resumed = f" It resumes with {done:,} done and {plan.dialogues - done:,} to go, and {spent:,} tokens spent."
    return f"{user} will play {size}, {plan.at_once} at a time, with {cap}.{resumed if done or spent else ''}"


def _store(
    log: Log, working: Path, live: Log, resources: StudyResources, run: Run, crowd: SimulatedCrowd
) -> RunSummary:
    """Store the run in the study's log, and sum it up."""
    limits, slips = crowd.limits, crowd.users.slips()
    stopped = str(limits.stopped) if limits.stopped else None
    finished = simulated_dialogues.count_finished(log)
    tokens = simulated_dialogues.tokens_spent(log)
    turns = [turn for turn in simulated_dialogues.parsed_turns(log) if turn.text not in slips]
    misses = slu_misses(turns, resources.tasks)
    spoiled = simulated_dialogues.spoiled_dialogues(log)
    if is_stored := finished > 0 or run.name not in [earlier.name for earlier in all_runs(live)]:
        log.set_setting("slu_misses", [miss._asdict() for miss in misses])
        delete_messages(log)  # they only guard against retries
        (whole := working / "whole.db").unlink(missing_ok=True)
        log.copy_to(whole)
        run = run._replace(is_finished=not stopped, prompt_tokens=tokens.prompt, completion_tokens=tokens.completion)
        with live.transaction():
            keep_run(live, run, whole.read_bytes())
            if log.setting(COPIED_AT) not in (None, LearnerHistory(live).revision()):  # a teacher was erased meanwhile
                remove_what_people_taught(live, [run.name])
        whole.unlink()
    return RunSummary(
        user=run.name,
        planned=crowd.plan.dialogues,
        finished=finished,
        spoiled=spoiled,
        tokens=tokens,
        slu_misses=misses,
        stopped=stopped,
        is_stored=is_stored,
        failed_surveys=limits.failed_surveys,
        messages=len(turns),
        failed_turns=simulated_dialogues.failed_turns(log),
    )
