"""How users behave, measured from the card and the typed text alone, so alike for anyone and in any domain."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analysis.log import evidence, outcomes
from analysis.results.measures import Measure
from analysis.results.model import KEYS_FOR_A_LOG, Results
from dm.slots import TASK, ActLevelDomain
from simulator.tasks.task import Stage

MOST_READ = 500  # dialogues whose text is read, on each side

HABITS = (
    Measure("turns", "turns", "turns"),
    Measure("words_a_turn", "words a turn", "words_a_turn"),
    Measure("said_at_once", "said at once", "said_at_once", bounds=(0, 1)),
    Measure("corrections", "corrections", "corrections"),
    Measure("accepted_wrong", "wrong results accepted", "accepted_wrong", bounds=(0, 1), is_rate=True),
    Measure("gave_up", "gave up or left", "quit", bounds=(0, 1), is_rate=True),
)

_WORD = re.compile(r"\w+(?:['\u2019:.-]\w+)*")
_CORRECTION = re.compile(
    r"^(?:no|nope|nah)\b(?! (?:thanks?|problem|worries|preference|need|more|that's all|that is all)\b)"
    r"|^(?:not (?!sure)|actually\b|sorry i\b)|\b(?:wrong|incorrect|i (?:said|meant|asked for|told you|already))\b"
    r"|\b(?:that's|thats|that is|this is) not\b|\bi (?:didn't|didnt|did not) (?:say|ask|mean|want)\b"
)
_AGREEMENT = re.compile(r"(?:yes|yeah|yep|ok|okay|sure|right|correct|thanks|thank you)\b")
_FUNCTION_WORDS = frozenset(
    "a about am an and are as at be been but by can do for from has have how i if in is it me my no not of on or out "  # noqa: SIM905
    "please so that the them then there they this to want what will with would yes you your".split()
)

Message = list[str]  # its words, in lower case


def habits(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    """Measure these dialogues, giving the columns of HABITS that results lack. What was not measured is NaN."""
    goals = results.frame(outcomes.judged_goals, dialogues)
    failed = goals[goals["success"] == 0]
    read = dialogues.sample(min(len(dialogues), MOST_READ), random_state=0)
    return (
        _from_text(results, read)
        .reindex(dialogues.index)
        .assign(
            accepted_wrong=(failed["ending"] == "found").groupby(failed["dialogue"]).any().astype(float),
            quit=dialogues["gave_up"] | (dialogues["status"] != "finished"),
        )
    )


def words(text: str) -> Message:
    """Split a text into words, in lower case."""
    return _WORD.findall(text.lower().replace("\u2019", "'"))


def corrections(stage: Sequence[Message]) -> int:
    """Count the messages after a stage's first that contradict the system in English, or that say an earlier again."""
    said = [" ".join(message) for message in stage]
    return sum(
        bool(_CORRECTION.search(text)) or (text in said[:at] and not _AGREEMENT.match(text))
        for at, text in enumerate(said[1:], start=1)
    )


def said_at_once(stage: Sequence[Message], card: Message) -> float | None:
    """Of the card's words that the user ever typed in a stage, give the share that was in its first message."""
    used = (set(card) - _FUNCTION_WORDS).intersection(word for message in stage for word in message)
    return len(used.intersection(stage[0])) / len(used) if used else None


def _from_text(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    typed: dict[int, dict[int, list[Message]]] = defaultdict(lambda: defaultdict(list))
    for key, (stage, text) in results.each(evidence.typed, dialogues):
        if message := words(text):  # not so a model's "...", which only waits for the page
            typed[key][stage].append(message)
    rows = {}
    for key, task in results.each(evidence.tasks, dialogues.loc[list(typed)]):
        stages, domain = typed[key], results.simulations[key // KEYS_FOR_A_LOG].domain
        lengths = [len(message) for stage in stages.values() for message in stage]
        at_once = [said_at_once(own, _card_words(task.stages[stage - 1], domain)) for stage, own in stages.items()]
        shares = [share for share in at_once if share is not None]
        rows[key] = (
            sum(lengths) / len(lengths),
            sum(shares) / len(shares) if shares else None,
            sum(map(corrections, stages.values())),
        )
    columns = ["words_a_turn", "said_at_once", "corrections"]
    return pd.DataFrame(list(rows.values()), list(rows), columns, dtype=float)


def _card_words(stage: Stage, domain: ActLevelDomain) -> Message:
    facts = [domain.show(slot, value) for slot, value in stage.goal.items() if slot != TASK]
    return words(" ".join([stage.scenario, *facts]))
