"""Live dialogues: starting one, taking its turns, ending its stages, and closing it.

The log holds each dialogue whole. Each call that writes works inside its caller's transaction, so the system's state,
the noise and the learner advance with the commit or not at all.
"""

import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import gevent

from analysis.log import records
from analysis.log.batches import get_batch
from analysis.log.database import Log
from analysis.log.records import DialogueRow
from analysis.log.visits import Visit
from dm.chance import stream
from dm.domains.tools.tasks import DEFAULT_GREETING
from dm.options import ANOTHER
from dm.pipeline.system import Pipeline
from dm.turn import Turn
from simulator.dialogue import loop
from simulator.dialogue.record import Dialogue, Ending
from simulator.dialogue.rewards import episode_of, skip_reason
from simulator.tasks.task import task_from_json
from webchat.chat import visits
from webchat.chat.learners import LiveHistory
from webchat.chat.pasting import pasted_from_elsewhere
from webchat.chat.protocol import Json, Say
from webchat.chat.task_supply import TaskSupply
from webchat.loop.threads import Waiting
from webchat.study.assignment import assign
from webchat.study.resources import StudyResources
from webchat.study.settings import settings_of, translator_of
from webchat.translation.translator import N_, Translator

APOLOGY = N_("Sorry, something went wrong on our side. Try again, or give up on this step. Your pay is not affected.")

logger = logging.getLogger(__name__)


class Dialogues:
    """Runs the dialogue loop on a study's log. Whatever breaks in a system or a judge strands no worker."""

    def __init__(self, log: Log, resources: StudyResources) -> None:
        self.log = log
        self.resources = resources
        self.domain = resources.domain
        self.metadata = resources.metadata
        self.history = LiveHistory(log)
        self.tasks = TaskSupply(log, resources)
        self._wait = Waiting()
        self._translators: dict[str, Translator] = {}

    def translator(self, batch: str) -> Translator:
        """Give the translator of a batch that has been joined, whose language can therefore no longer change."""
        if batch not in self._translators:
            self._translators[batch] = translator_of(get_batch(self.log, batch))
        return self._translators[batch]

    def card(self, dialogue: Dialogue) -> Json:
        """Make the card of the stage under way, or of the last one if all have ended."""
        stage = dialogue.task.stages[-1] if dialogue.is_over else dialogue.stage
        return self.resources.tasks.card(dialogue.task, stage)

    def try_to_start(self, visit: Visit, position: int) -> bool:
        """Start one of a worker's tasks, and say whether that was possible."""
        with _contained(f"Task {position} of visit {visit['id']} could not be started", sqlite3.Error):
            self.start(visit, position)
            return True
        return False

    def start(self, visit: Visit, position: int) -> None:
        """Start one of a worker's tasks, under the condition that their seat gives it."""
        batch, number = get_batch(self.log, visit["batch"]), records.next_id(self.log)
        study = settings_of(batch)
        block, assigned = assign(study, batch["number"], visit["seat"], position)
        task = self.tasks.task(batch, block, position)
        condition = self.log.conditions()[assigned.name]
        version = self.history.latest_version(condition.name)
        explores = condition.learns_after(version) and not batch["pilot"]
        row = DialogueRow(
            number, visit["worker"], batch["name"], position, task["id"], condition.name, version, explores
        )
        seed = int(stream(study.seed, "dialogue", number).integers(2**53))
        dialogue = loop.start(self.domain, task_from_json(task["spec"]), seed)
        if dialogue.greeting == DEFAULT_GREETING:
            dialogue.greeting = self.translator(row.batch).gettext(DEFAULT_GREETING)
        records.add_dialogue(self.log, row, dialogue)
        if version:  # while they read the card; versions then come in order, so each lesson is worked out once
            gevent.spawn(self._learn, condition.name)

    def harness(self, row: DialogueRow) -> loop.Harness:
        """Set up the system that a dialogue talks to. It may wait for a learner, so call it outside a transaction."""
        condition, resources = self.log.conditions()[row.condition], self.resources
        recogniser = resources.tasks.recogniser(condition.error_rate, condition.confusions)
        system = (
            Pipeline(self.history.policy(condition, row.policy_version), bool(row.explores))
            if condition.is_built_in
            else resources.system(condition)
        )
        return loop.Harness(self.domain, system, recogniser, self._wait, resources.tools_api)

    def take_turn(self, row: DialogueRow, text: str) -> Dialogue:
        """Give the dialogue with its next turn. This writes nothing, and may wait."""
        dialogue = records.load_words(self.log, row.id)  # which is all that most turns need

        def load_the_rest() -> None:
            dialogue.turns[: row.turns] = records.load_dialogue(self.log, row.id).turns[: row.turns]

        failed = f"Turn {row.turns + 1} of dialogue {row.id} failed"
        with _contained(failed) as faults:
            if (harness := self.harness(row)).system.reads_the_record:
                load_the_rest()
            turn = harness.take_turn(dialogue, text)
            if turn.fault:
                logger.warning("%s in the system of %r. %s", failed, row.condition, turn.fault)
            elif ANOTHER in turn.parse:  # the earlier offers stay among the options
                load_the_rest()
                loop.name_options(dialogue, self.domain)
        if faults:
            loop.fail_turn(dialogue, Turn(row.stage, text), faults[0], APOLOGY)
        if (turn := dialogue.turns[-1]).fault:  # so its reply is an apology of ours
            turn.reply = self.translator(row.batch).gettext(turn.reply)
        if dialogue.is_out_of_turns:  # so it goes to the judges
            load_the_rest()
            self.review(dialogue)
        return dialogue

    def review(self, dialogue: Dialogue) -> None:
        """Run the domain's own code on a stage that is about to end. It may wait, so call it outside a transaction."""
        with _contained(f"Stage {dialogue.stage_number} of task {dialogue.task.name} could not be reviewed"):
            dialogue.review = self.resources.tasks.review(dialogue, self._wait)

    def record_turn(self, row: DialogueRow, dialogue: Dialogue, message: Say) -> None:
        """Write the turn that `take_turn` added, and end the stage if that was its last."""
        pasted = None
        if message.pasted or dialogue.stage.scenario:
            pasted = pasted_from_elsewhere(message, self.card(dialogue), dialogue.transcript()[:-2])
        records.add_turn(self.log, row, dialogue, pasted)
        if dialogue.is_out_of_turns:
            self.end_stage(row, dialogue, "turn_limit", message.answer)

    def end_stage(
        self,
        row: DialogueRow,
        dialogue: Dialogue,
        ending: Ending,
        answer: Mapping[str, str] | None = None,
        option: int | None = None,
    ) -> None:
        """Have the stage judged, and write it with any that it leaves unplayed. If judging fails, the task ends."""
        condition = self.log.conditions()[row.condition]
        done = len(dialogue.outcomes)
        episode = None
        with _contained(f"Stage {row.stage} of dialogue {row.id} could not be judged") as faults:
            outcome = loop.end_stage(dialogue, self.domain, ending, answer, option)
            episode = episode_of(dialogue, outcome, self.domain, self.metadata, condition.reward)
            reason = None if episode else skip_reason(dialogue, outcome, self.domain)
        if faults:
            records.note_fault(self.log, row.id, row.stage, faults[0])
            del dialogue.outcomes[done:]
            loop.abort(dialogue, ending)
            reason = "fault"
        played, *unplayed = dialogue.outcomes[done:]
        records.add_stage(self.log, row.id, dialogue.task, played, episode, reason if row.explores else None)
        for outcome in unplayed:
            records.add_stage(self.log, row.id, dialogue.task, outcome)
        if dialogue.is_over:
            records.close_dialogue(self.log, row.id, "finished")
            if row.explores:
                self.history.teach(condition, row.id)

    def leave(self, visit: Visit, how: visits.Leaving) -> None:
        """End a visit before its time. The dialogue stays in the log, with its remaining stages as failures."""
        if visit["status"] != "active":
            return
        visits.leave(self.log, visit, how)
        if (row := records.current_dialogue(self.log, visit["id"])) and row.status == "active":
            self.end_stage(row, records.load_dialogue(self.log, row.id), "left")
            records.close_dialogue(self.log, row.id, "expired" if how == "expired" else "abandoned")

    def _learn(self, condition: str) -> None:
        """Catch up with the lessons that are committed, which those of the caller's transaction may never be."""
        with suppress(Exception, SystemExit):  # the turn that needs this version will meet the error
            self.history.learner(condition, self.history.latest_version(condition))


@contextmanager
def _contained(what_failed: str, *except_for: type[Exception]) -> Iterator[list[str]]:
    """Note in the list whatever breaks in the system under test, and stop it there."""
    faults: list[str] = []
    try:
        yield faults
    except except_for:
        raise
    except (Exception, SystemExit) as error:
        logger.exception(what_failed)
        faults.append(repr(error))
