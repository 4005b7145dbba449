"""The dialogue loop: taking a turn, and ending a stage. It is the same for every kind of user and system."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

from dm.chance import stream
from dm.domain import Domain
from dm.errors import BotError
from dm.options import last_presentation, standing_offer
from dm.slots import ActLevelDomain
from dm.system import Context, Recogniser, System
from dm.turn import Turn
from dm.waiting import Wait, block
from simulator.dialogue.record import Dialogue, Ending, Outcome
from simulator.judges import judge
from simulator.tasks.task import Task

if TYPE_CHECKING:
    from dm.bots.api import ToolsApi

APOLOGY = "Sorry, the assistant could not answer that. Please send your message again."


@dataclass(frozen=True)
class Harness:
    """A system set up to be talked to: in one domain, through one recogniser."""

    domain: Domain
    system: System
    recogniser: Recogniser
    wait: Wait = block
    tools_api: "ToolsApi | None" = None

    def take_turn(self, dialogue: Dialogue, text: str) -> Turn:
        """Give the user's message to the system, and add the turn to the dialogue."""
        turn = Turn(dialogue.stage_number, text)
        earlier = dialogue.turns
        now = dialogue.task.now
        started = perf_counter()
        rng = stream(dialogue.seed, "noise", len(earlier) + 1)
        context = Context(
            self.domain, self.recogniser, now, dialogue.key, dialogue.greeting, earlier, rng, self.wait, self.tools_api
        )
        try:
            state = self.system.respond(turn, dialogue.state, context)
        except BotError as error:
            fail_turn(dialogue, turn, str(error))
        else:
            if turn.is_free_text:
                self.domain.read_reply(turn, earlier, now, dialogue.stage.ask)
            dialogue.state, dialogue.reports_offers = state, self.system.reports_offers
            turn.options = dialogue.option_names
            dialogue.turns.append(turn)
            if last_presentation([turn]) is not None:
                name_options(dialogue, self.domain)
        turn.respond_ms = 1000 * (perf_counter() - started) - turn.understand_ms
        return turn


def start(domain: Domain, task: Task, seed: int) -> Dialogue:
    """Begin a dialogue about a task."""
    return Dialogue(task, seed, domain.greeting(task.now, stream(seed, "wording")), secrets.token_hex(16))


def name_options(dialogue: Dialogue, domain: Domain) -> None:
    """Note on the latest turn the names of the options that it leaves open."""
    dialogue.turns[-1].options = [domain.option_name(offer) for offer in dialogue.options]


def fail_turn(dialogue: Dialogue, turn: Turn, fault: str, apology: str = APOLOGY) -> None:
    """Add a turn that got no reply. It counts all the same, so that the user can move on."""
    turn.fault, turn.reply = fault, apology
    dialogue.turns.append(turn)


def end_stage(
    dialogue: Dialogue,
    domain: ActLevelDomain,
    ending: Ending,
    answer: Mapping[str, str] | None = None,
    option: int | None = None,
) -> Outcome:
    """Have the stage judged, and move on to the next that can be played.

    `option` is the one of `dialogue.options` that the user takes, from 1; or 0 for none of them.
    """
    taken = None if option is None or not (options := dialogue.options) else options[:option][-1:]
    ask = dialogue.stage.ask
    typed = {slot: answer.get(slot, "") for slot in ask} if ask and answer is not None else None
    ended = Outcome(
        dialogue.stage_number, ending, dialogue.turns_taken, answer=typed, review=dialogue.review, taken=taken
    )
    outcome, dialogue.review = judge(dialogue, ended, domain), None
    dialogue.outcomes.append(outcome)
    while not dialogue.is_over and (unplayed := _why_unplayed(dialogue, ending)):
        dialogue.outcomes.append(Outcome(dialogue.stage_number, unplayed, 0))
    return outcome


def abort(dialogue: Dialogue, ending: Ending) -> None:
    """End the whole task with no verdict but failure, so that a judge that breaks holds no user in it."""
    dialogue.outcomes.append(Outcome(dialogue.stage_number, ending, dialogue.turns_taken))
    while not dialogue.is_over:
        dialogue.outcomes.append(Outcome(dialogue.stage_number, "not_reached" if ending == "left" else "skipped", 0))


def _why_unplayed(dialogue: Dialogue, last: Ending) -> Ending | None:
    if last in ("left", "system_error"):
        return "not_reached" if last == "left" else last
    if not dialogue.stage.ask or standing_offer(dialogue.turns):
        return None
    # Free text may have offered something that we could not see, and the user can ask about that.
    return None if any(turn.is_free_text for turn in dialogue.turns) else "skipped"
