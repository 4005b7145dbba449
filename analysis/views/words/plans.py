"""A study's plan, in words."""

from analysis.planning import Json
from analysis.views.numbers import counted
from analysis.views.words.labels import workers


def plan_in_words(plan: Json) -> str:
    """What `power` prints."""
    assumed, other, pilot = plan["assumptions"], plan["one_condition_each"], plan["pilot"]
    currency, seen = assumed["currency"], pilot["estimated"] if pilot else []
    assumptions = {
        "baseline": f"The control succeeds in {assumed['baseline']:.0%} of dialogues",
        "correlation": f"One worker's outcomes have a correlation of {assumed['correlation']:.2f}",
        "conditions": f"There are {assumed['conditions']} conditions, the control included",
        "dropout": f"{assumed['dropout']:.0%} of the work gives no result, and is paid all the same",
        "pay": f"A task pays {assumed['pay']:.2f} {currency}, with a fee of {assumed['fee']:.1%} on top",
    }
    lines = [
        f"Recruit {plan['workers']:,} workers for {counted(assumed['tasks'], 'task')} each: "
        f"{plan['dialogues']:,} dialogues, for about {plan['cost']:,.0f} {currency}.",
        f"The chance of finding a change from {assumed['baseline']:.0%} to "
        f"{assumed['baseline'] + assumed['difference']:.0%}, at the 5% level, is {plan['power']:.0%}."
        + ("" if plan["simulated_power"] is None else f" In simulated studies: {plan['simulated_power']:.0%}."),
        f"With each worker in one condition only, it would take {other['workers']:,} workers "
        f"and {other['cost']:,.0f} {currency}.",
        "\nAssumptions",
        *(f"- {text}{' (from the pilot)' * (key in seen)}." for key, text in assumptions.items()),
    ]
    if pilot:
        size = workers(pilot["simulated"], pilot["workers"])
        lines.append(f"\nThe pilot had {size}; its outcome is success at {pilot['outcome']}.")
        lines.append("A small pilot's estimates are rough, so try other values too.")
    return "\n".join(lines)
