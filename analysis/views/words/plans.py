"""A study's plan, in words."""

from analysis.planning import Json
from analysis.views.numbers import counted
from analysis.views.words.labels import workers


def plan_in_words(plan: Json) -> str:
    """Put a plan into the words that `crowdstage power` prints.

    Args:
        plan: What `analysis.plan` gave.

    Returns:
        The text.

    Example:
        >>> print(analysis.plan_in_words(analysis.plan(baseline=0.6, difference=0.15)))
    """
    assumed = plan["assumptions"]
    other = plan["one_condition_each"]
    pilot = plan["pilot"]
    currency, seen = assumed["currency"], pilot["estimated"] if pilot else []
    baseline, difference = assumed["baseline"], assumed["difference"]
    if assumed["sd"]:
        change = f"a difference of {difference:.3g} in the mean of {plan['outcome']}"
        assumptions = {"sd": f"The outcome has a standard deviation of {assumed['sd']:.3g}"}
    else:
        change = f"a change from {baseline:.0%} to {baseline + difference:.0%}"
        assumptions = {"baseline": f"The control succeeds in {baseline:.0%} of dialogues"}
    if assumed["learn"]:
        assumptions["learn"] = (
            f"A learner freezes after {counted(assumed['learn'], 'more dialogue')}, so the first "
            f"{counted(plan['learning_workers'], 'worker')} are paid but not analysed"
        )
    if assumed["unanswered"]:
        assumptions["unanswered"] = (
            f"{assumed['unanswered']:.0%} of dialogues have no score, as after “Prefer not to say”"
        )
    assumptions |= {
        "correlation": f"One worker's outcomes have a correlation of {assumed['correlation']:.2f}",
        "conditions": f"There are {assumed['conditions']} conditions, the control included",
        "dropout": f"{assumed['dropout']:.0%} of the work gives no result, and is paid all the same",
        "pay": f"A task pays {assumed['pay']:.2f} {currency}",
        "fee": f"The platform adds a fee of {assumed['fee']:.1%}",
    }
    lines = [
        f"Recruit {plan['workers']:,} workers for {counted(assumed['tasks'], 'task')} each: "
        f"{plan['dialogues']:,} dialogues, for about {plan['cost']:,.0f} {currency}.",
        f"The chance of finding {change}, at the 5% level, is {plan['power']:.0%}."
        + ("" if plan["simulated_power"] is None else f" In simulated studies: {plan['simulated_power']:.0%}."),
        f"With each worker in one condition only, it would take {other['workers']:,} workers "
        f"and {other['cost']:,.0f} {currency}.",
        "\nAssumptions",
        *(f"- {text}{' (from the pilot)' if key in seen else ''}." for key, text in assumptions.items()),
    ]
    if pilot:
        size = workers(pilot["simulated"], pilot["workers"])
        lines.append(f"\nThe pilot had {size}; its outcome is {plan['outcome']}.")
        if pilot["answered_at_random"] and "sd" in seen:
            lines.append("They answered at random, so that standard deviation is not people's. Give --sd if you can.")
        lines += [
            f"With the simulated user “{pilot['user']}”, “{row['condition']}” minus “{row['control']}” was "
            f"{row['difference']:+.3g}. Give --difference to plan for that; people may differ."
            for row in pilot.get("differences", [])
        ]
        lines.append("A small pilot's estimates are rough, so try other values too.")
    return "\n".join(lines)
