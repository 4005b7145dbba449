"""Looking over the work that came in."""

import json
from collections import Counter
from pathlib import Path

import click

import webchat
from simulator.commands import json_option
from webchat.commands.common import in_a_study, minimum_option, note, note_loose_ends, show
from webchat.pay.money import shown


@click.command()
@click.argument("results", required=False)
@click.option("--batch", "name", help="Only this batch.")
@click.option("--id-column", help="The column of RESULTS with workers' IDs.  [default: found by its values]")
@click.option("--code-column", help="The column with the codes that they handed in.  [default: found likewise]")
@minimum_option
@json_option
@in_a_study
def review(
    batches: "webchat.Batches",
    results: str | None,
    name: str | None,
    minimum: int | None,
    as_json: bool,
    **columns: str,
) -> None:
    """Show each worker's time, hourly pay and quality flags, and check a platform's export of codes.

    RESULTS is that export, as CSV; or the name of a batch, to review without one.

    \b
    crowdstage batch review main --study my-study --minimum 12
    crowdstage batch review results.csv --study my-study
    """
    if results in batches.names():
        name, results = results, None
    chosen = [batches.get(batch) for batch in ([name] if name else batches.names())]
    claims = webchat.check_results(batches.log, chosen, Path(results), **columns) if results else []
    codes = [claim._asdict() for claim in claims]
    sheets = [webchat.review_batch(batches.log, batch, minimum) for batch in chosen]
    if as_json:
        click.echo(json.dumps({"codes": codes, "batches": sheets}, indent=2))
        return
    for sheet in sheets:
        _show_sheet(sheet)
        note_loose_ends(batches, sheet["batch"])
    if results:
        tally = ", ".join(f"{times} {result}" for result, times in Counter(claim.result for claim in claims).items())
        click.echo(f"Codes: {tally or 'none'}")
        if doubtful := [row for row in codes if row["result"] != "ok"]:
            show(doubtful)


@click.command()
@click.argument("name")
@click.argument("worker")
@click.option("--reason", required=True, help="It is kept in the log.")
@in_a_study
def exclude(batches: "webchat.Batches", name: str, worker: str, reason: str) -> None:
    """Leave a worker's dialogues out of the report. Their pay is not affected.

    \b
    crowdstage batch exclude main ann --reason "pasted every message" --study my-study
    """
    webchat.exclude(batches.log, batches.visit(name, worker), reason)
    note(f"{worker} is excluded, and is still paid. `crowdstage batch include` undoes this.")


@click.command()
@click.argument("name")
@click.argument("worker")
@in_a_study
def include(batches: "webchat.Batches", name: str, worker: str) -> None:
    """Undo an exclusion."""
    webchat.include(batches.log, batches.visit(name, worker))
    note(f"{worker} is included again.")


def _show_sheet(sheet: "webchat.BatchReview") -> None:
    def money(amount: int | None) -> str:
        return "-" if amount is None else shown(amount, sheet["currency"])

    click.echo(f"Batch {sheet['batch']}")
    workers = [
        {"worker": row["worker"], "status": row["status"], "submission": row["submission"], "minutes": row["minutes"]}
        | {"due": money(row["due"]), "paid": money(row["paid"]), "hourly": money(row["hourly"])}
        | ({"top_up": money(row["top_up"])} if sheet["minimum_hourly"] else {})
        | {"flags": ", ".join(flag["signal"] for flag in row["flags"]), "excluded": row["excluded"]}
        for row in sheet["workers"]
    ]
    show(workers, if_empty="Nobody has finished or left yet.")
    median = "" if sheet["median_hourly"] is None else f" Median {money(sheet['median_hourly'])} an hour."
    click.echo(f"Due {money(sheet['due'])}, paid {money(sheet['paid'])}.{median}")
    if sheet["minimum_hourly"]:
        click.echo(
            f"Bringing everyone to {money(sheet['minimum_hourly'])} an hour takes {money(sheet['top_up'])} more."
        )
    unjudged = [row for row in sheet["workers"] if not row["excluded"]]
    flags = [{"worker": row["worker"], **flag} for row in unjudged for flag in row["flags"]]
    problems = [{"worker": one["worker"], "at": one["at"], "text": one["text"]} for one in sheet["problems"]]
    for title, rows in {"Flags, for you to judge": flags, "Problems that workers reported": problems}.items():
        if rows:
            click.echo(f"\n{title}")
            show(rows)
    click.echo()


COMMANDS = [review, exclude, include]
