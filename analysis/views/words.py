"""The report in sentences: the answer, and the methods."""

from collections import Counter
from collections.abc import Iterator

from analysis.findings.diagnosis import CAUSES
from analysis.findings.values import Json
from analysis.statistics.power import FEWEST_WORKERS
from analysis.views.numbers import counted, p_value, percent, points

SIMULATED = "Simulated results, from a rehearsal: no real worker took part."


def who(report: Json) -> str:
    return "Simulated workers" if report["simulated"] else "People"


def workers(report: Json, count: int) -> str:
    return counted(count, "simulated worker" if report["simulated"] else "worker")


def answer(report: Json) -> list[str]:
    """The most important sentence first."""
    if not report["dialogues"]:
        preview = " The simulator's rates below are a preview, on sample tasks." * bool(report["simulator"])
        return [f"There are no finished dialogues to report on.{preview}"]
    primary = report["primary"]
    compared = [_compared(row, primary["name"]) for row in primary["comparisons"]]
    return [*(compared or _rates(report)), *unjudged(report), *_cautions(report), *_explanations(report)]


def unjudged(report: Json) -> Iterator[str]:
    unknown = {c["name"]: sum(stage["unknown"] for stage in c["stages"]) for c in report["conditions"]}
    if where := [f"{counted(count, 'stage')} of “{name}”" for name, count in unknown.items() if count]:
        yield (
            f"The judge's verdict is unknown in {' and '.join(where)}, since the bot did not show what it offered. "
            "There, success is the worker's own answer (“I have it”)."
            + " Simulated workers cannot read such a reply, so they give up."
            * report["simulated"]
        )


def _rates(report: Json) -> Iterator[str]:
    for condition in report["conditions"]:
        if (rate := condition["primary"])["n"]:
            yield (
                f"With “{condition['name']}”, {percent(rate['success'])} of {counted(rate['n'], 'dialogue')} "
                f"succeeded at {report['primary']['name']} (95% interval {rate['low']:.0%} to {rate['high']:.0%})."
            )


def _compared(row: Json, outcome: str) -> str:
    name, control = f"“{row['condition']}”" + ", once frozen," * row["frozen_only"], f"“{row['control']}”"
    claim = {
        "better": f"{name} did better than {control}",
        "worse": f"{name} did worse than {control}",
        "unclear": f"There is no clear difference between {name} and {control}",
        "descriptive": f"A policy was still learning, so this describes {name} and {control} but does not test them",
    }[row["verdict"]]
    p = f"; p {'' if row['p_holm'] < 0.001 else '= '}{p_value(row['p_holm'])}".replace("<", "< ")
    return (
        f"{claim}: {percent(row['success'])} against {percent(row['control_success'])} succeeded at {outcome}, "
        f"a difference of {points(row['difference'])} points (95% interval {points(row['low'])} to "
        f"{points(row['high'])}{p * (not row['descriptive'])})."
    )


def _cautions(report: Json) -> Iterator[str]:
    primary = report["primary"]
    if report["workers"] < FEWEST_WORKERS:
        yield f"With only {workers(report, report['workers'])}, this is a first impression and no more."
    if not primary["comparisons"] and any("learning" in condition["phases"] for condition in report["conditions"]):
        yield "A policy changed as it learnt, so its rate describes the run, and not where it ended."
    for row in primary["comparisons"]:
        if not row["concurrent"]:
            yield f"“{row['condition']}” never ran in a batch with the control, so the crowd may have differed too."
    if changed := dict.fromkeys(f"“{row['condition']}”" for row in primary["sensitivity"] if row["changes_answer"]):
        yield f"Exclusions or drop-outs could change the answer for {', '.join(changed)}."
    elif primary["sensitivity"]:
        yield "Exclusions and drop-outs could not change this answer."
    overall = {row["condition"]: row["difference"] for row in primary["comparisons"]}
    for row in primary["first_task"]:
        if not row["low"] <= overall[row["condition"]] <= row["high"]:
            yield (
                f"On first tasks alone, the difference for “{row['condition']}” is {points(row['difference'])} points, "
                "so one task may be carrying over into the next."
            )


def _explanations(report: Json) -> Iterator[str]:
    causes: Counter[str] = Counter()
    for condition in report["conditions"]:
        for stage in condition["stages"]:
            causes.update(stage.get("causes", {}))
    if causes.total():
        ((cause, count),) = causes.most_common(1)
        label = CAUSES[cause][0].lower() + CAUSES[cause][1:]
        yield f"The commonest likely cause: {label} ({count:,} of {counted(causes.total(), 'failed stage')})."
    if ranking := report["simulator"] and report["simulator"]["ranking"]:
        subject = who(report).lower()
        if ranking["agrees"]:
            yield f"The simulator ranks the conditions as {subject} do."
        elif any(pair["clear"] and not pair["agrees"] for pair in ranking["pairs"]):
            yield f"The simulator does not rank the conditions as {subject} do."
        else:
            yield f"The simulator's ranking differs only where {subject} show no clear difference."


def methods(report: Json) -> str:
    """A paragraph for a paper, which says only what this report did."""
    return " ".join(_methods(report)) if report["dialogues"] else ""


def _methods(report: Json) -> Iterator[str]:
    conditions, primary, simulator = report["conditions"], report["primary"], report["simulator"]
    if report["simulated"]:
        yield SIMULATED
    yield (
        f"We analysed {counted(report['dialogues'], 'dialogue')} from {workers(report, report['workers'])} "
        f"in {counted(len(conditions), 'condition')}: {'; '.join(map(_described, conditions))}."
    )
    if simulator:
        yield (
            "Tasks, conditions and their order were counterbalanced in randomised blocks. An automatic judge compared "
            "what the system offered with the goal on the task card. A dialogue counted once it had a typed turn and "
            "was closed, whether finished or not."
        )
        if excluded := sum(condition["accounting"]["excluded"] for condition in conditions):
            yield f"We excluded {counted(excluded, 'dialogue')}."
    yield from unjudged(report)
    registered = "was recorded before data collection" if primary["registered"] else "was chosen at analysis"
    yield (
        f"A stage never reached was a failure. The primary outcome, success at {primary['name']}, {registered}. "
        "Rates have 95% Wilson intervals on the effective sample size, given the correlation within workers."
    )
    if rows := primary["comparisons"]:
        paired = [unit for unit in ("workers", "tasks") if any(row[f"paired_{unit}"] for row in rows)]
        pairing = f", paired within {' and '.join(paired)}," if paired else ""
        yield (
            f"Each condition was compared with the control, “{rows[0]['control']}”{pairing or ','} by Newcombe's "
            "interval with a cluster-robust design effect and a t quantile. Two-sided p-values were corrected by "
            "Holm's method, over conditions for the primary outcome and over conditions and stages for the others."
        )
        if any(row["frozen_only"] for row in rows):
            yield "A policy that learnt was compared only once frozen, with dialogues from the same period."
        if any(row["descriptive"] for row in rows):
            yield "Comparisons of a policy that was still learning are descriptive."
    if simulator:
        yield (
            f"Each simulated rate is from {simulator['dialogues']:,} dialogues at {simulator['level']} level, "
            "on the same tasks and with the same noise. Causes of failure were assigned by rule from the log."
        )


def _described(condition: Json) -> str:
    parts = [f"n = {condition['dialogues']:,}"]
    if "policy" in condition:
        system = f"the policy {condition['policy']}"
        if condition["bot"]:
            system = f"the outside bot {condition['model'] or condition['function'] or condition['policy']}"
        parts.insert(0, f"{system}, at an injected error rate of {100 * condition['error_rate']:g}%")
    return f"“{condition['name']}” ({', '.join(parts)})"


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
        lines.append(
            f"\nThe pilot had {workers(pilot, pilot['workers'])}; its outcome is success at {pilot['outcome']}."
        )
        lines.append("A small pilot's estimates are rough, so try other values too.")
    return "\n".join(lines)
