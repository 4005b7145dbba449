"""All that was found about one condition."""

from typing import Any

import pandas as pd
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from analysis.findings import effort, learning
from analysis.findings.accounting import accounting
from analysis.findings.bots import BotUsage, bot_usage
from analysis.findings.policy_change import PolicyChange, policy_change
from analysis.findings.predictions import OWN_POLICY, Predicted
from analysis.findings.success import Success, UserRates, pass_k, phases, success
from analysis.findings.wrong_results import WrongResults, wrong_results
from analysis.results.model import Results
from simulator.conditions import Condition


class ConditionFindings(Success):
    """A condition's success over all its dialogues and over the `analysed` ones, and what else a log shows of it."""

    name: str
    settings: Condition | None = Field(exclude=True)
    analysed: Success
    pass_k: list[float]
    phases: dict[str, Success]
    episodes_learnt: int | None = None
    episodes_skipped: int | None = None
    accounting: dict[str, int] | None = None
    under_way: int | None = None
    behaviour: effort.Behaviour | None = None
    costs: effort.Costs | None = None
    bot: BotUsage | None = None
    curve: learning.LearningCurve | None = None
    policy_change: PolicyChange | None = None
    wrong_results: WrongResults | None = None

    @model_serializer(mode="wrap")
    def _with_settings(self, own_fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """In the JSON, the condition's settings stand beside its findings. An address may hold a secret."""
        settings = self.settings.without_access().model_dump(exclude={"url"}) if self.settings else {}
        return {"name": self.name, **settings, **own_fields(self)}


def condition_findings(
    results: Results, name: str, failed: pd.DataFrame, predicted: Predicted, users: UserRates, logged: dict[str, Any]
) -> ConditionFindings:
    """Gather one condition's findings. `failed` has the diagnosed failures, and `predicted` the simulations."""
    dialogues, analysed = results.by_condition[name], results.analysed.by_condition[name]
    overall = success(results, dialogues, failed, predicted.overall.get(name, {}), users)
    runs, is_whole = predicted.analysed.get(name, {}), len(analysed) == len(dialogues)
    outcomes = dict(overall)
    outcomes["analysed"] = overall if is_whole else success(results, analysed, failed, runs, users)
    outcomes["pass_k"] = pass_k(results, analysed)
    outcomes["phases"] = phases(results, dialogues, failed)
    if results.simulations:
        outcomes["behaviour"] = effort.behaviour(results, analysed, runs.get(OWN_POLICY))
    return ConditionFindings(**outcomes, **logged, name=name)


def logged_findings(results: Results, name: str) -> dict[str, Any]:
    """Work out the fields of `ConditionFindings` that only a study's log shows, and that need no simulation."""
    if not results.simulations:
        return {"settings": None}
    learnt, skipped = learning.episodes(results, name)
    fates = accounting(results.everyone[results.everyone["condition"] == name])
    return {
        "settings": results.conditions[name],
        "episodes_learnt": learnt,
        "episodes_skipped": skipped,
        "accounting": fates,
        "under_way": fates["active"],
        "costs": effort.costs(results, name),
        "bot": bot_usage(results, results.by_condition[name]),
        "curve": learning.curve(results, name),
        "policy_change": policy_change(results, name),
        "wrong_results": wrong_results(results, results.analysed.by_condition[name]),
    }
