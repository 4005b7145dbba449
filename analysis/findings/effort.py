"""What dialogues took: turns, reward, time and money."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from analysis.findings.values import Json, mean, ratio
from analysis.results.model import CHOSEN, Results, spread_over, stage_column

DIALOGUES_FOR_ACTS = 1000  # an even sample gives the mix of acts to within a point

_ACT = re.compile(r"(?:^| & )(\w+)\(")
# An expired dialogue is closed long after its worker left, so it ends with their last turn.
_TURNS = f"""
    select id, count(*), sum(concepts), sum(misheard), count(fault), avg(understand_ms + respond_ms),
        1440 * (julianday(iif(status = 'finished', closed_at, max(at))) - julianday(started_at))
    from dialogues join turns on dialogue = id where id in {CHOSEN} group by id"""
_TURN_COLUMNS = ["turns", "concepts", "misheard", "faults", "reply_ms", "minutes"]
# A visit's pay, fees included, is shared evenly among its dialogues. `cross` and `+` fix the order of the joins,
# since SQLite would otherwise search every account for each dialogue.
_COSTS = f"""
    select id, due * (1 + fee_rate) / 100.0
        / (select count(*) from dialogues own where own.worker = dialogues.worker and own.batch = dialogues.batch)
    from accounts cross join dialogues using (worker, batch) cross join batches on name = batch
    where +id in {CHOSEN}"""


def with_effort(results: Results) -> Results:
    """The results, with more columns for each dialogue: those of _TURN_COLUMNS, `reward`, `cost` and `gave_up`."""
    everyone = results.everyone
    turns = pd.DataFrame(results.rows(_TURNS, everyone), columns=["dialogue", *_TURN_COLUMNS]).set_index("dialogue")
    costs = dict(results.rows(_COSTS, everyone)) if currency(results) else {}
    quit = results.stages["dialogue"][results.stages["ending"] == "gave_up"]
    everyone = everyone.join(turns.astype(float)).assign(
        cost=pd.Series(costs, dtype=float), gave_up=everyone.index.isin(quit)
    )
    return replace(results, everyone=with_reward(results, everyone))


def with_reward(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    """As `simulate` reports it: each goal that was met, less each of the system's turns, greeting included."""
    metadata = results.simulations[0].metadata
    goals = [stage_column(stage) for stage, name in results.stage_names.items() if metadata.stages[name].goal]
    earned = metadata.reward.success * dialogues[goals].sum(axis=1)
    return dialogues.assign(reward=earned + metadata.reward.turn * (1 + dialogues["turns"]))


def behaviour(dialogues: pd.DataFrame, acts: Counter[str]) -> Json:
    """The same measures for workers and for simulated users."""
    return {
        "turns": mean(dialogues, "turns"),
        "reward": mean(dialogues, "reward"),
        "error_rate": ratio(dialogues["misheard"].sum(), dialogues["concepts"].sum()),
        "gave_up": ratio(dialogues["gave_up"].sum(), len(dialogues)),
        "left": ratio((dialogues["status"] != "finished").sum(), len(dialogues)),
        "acts": {act: count / acts.total() for act, count in acts.most_common()},
    }


def user_acts(results: Results, dialogues: pd.DataFrame) -> Counter[str]:
    sql = f"select dialogue, parse from turns where dialogue in {CHOSEN}"
    turns = results.rows(sql, spread_over(dialogues, DIALOGUES_FOR_ACTS))
    return Counter(act for _, parse in turns for act in _ACT.findall(parse))


def costs(results: Results, condition: str) -> Json:
    """Time and money for each success, which also bears what went on failed and excluded dialogues."""
    dialogues, spent = results.by_condition[condition], results.everyone[results.everyone["condition"] == condition]
    successes, unit = int(dialogues[results.primary].sum()), currency(results)
    return {
        "successes": successes,
        "minutes": mean(dialogues, "minutes"),
        "reply_ms": mean(dialogues, "reply_ms"),
        "minutes_per_success": ratio(spent["minutes"].sum(), successes),
        "currency": unit,
        "cost": float(spent["cost"].sum()) if unit else None,
        "cost_per_success": ratio(spent["cost"].sum(), successes) if unit else None,
    }


def currency(results: Results) -> str | None:
    """None if no batch states its pay, or if they pay in different currencies."""
    units = results.batches["currency"][results.batches["reward"] > 0].unique()
    return str(units[0]) if len(units) == 1 else None
