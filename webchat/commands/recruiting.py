"""Offering a batch's places: on Prolific, or as rows for any other platform."""

import json
from functools import partial

import click

import webchat
from simulator.commands import json_option
from webchat.commands.common import confirm_option, confirm_spending, in_a_study, note, note_budget, show_csv
from webchat.pay.money import shown, units


@click.command()
@click.argument("name")
@in_a_study
def rows(batches: "webchat.Batches", name: str) -> None:
    """Print a CSV with a row for each place, to upload to a platform that takes a table of tasks.

    Each link ends where the platform should add the worker's ID. If it cannot, the page asks for it.

    \b
    crowdstage batch rows main --study my-study > rows.csv
    """
    batch, link = batches.get(name), webchat.link_to(batches.log, name)
    about = [batches.log.setting("title"), batch["minutes"], units(batch["reward"]), batch["currency"]]
    links = {row: f"{link}?row={row}&{batch['id_parameter'] or 'worker'}=" for row in range(1, batch["places"] + 1)}
    show_csv(["row", "link", "title", "minutes", "reward", "currency"], [[*entry, *about] for entry in links.items()])


@click.command()
@click.argument("name")
@in_a_study
def draft(batches: "webchat.Batches", name: str) -> None:
    """Put a batch on Prolific as a draft, and print its ID there. It spends nothing.

    \b
    export PROLIFIC_TOKEN=...
    crowdstage batch draft main --study my-study
    """
    click.echo(webchat.Posting(batches, name, webchat.Prolific()).draft())
    note(f"Look it over on Prolific. Then: {batches.command('publish', name)}")


@click.command()
@click.argument("name")
@json_option
@in_a_study
def cost(batches: "webchat.Batches", name: str, as_json: bool) -> None:
    """Ask Prolific what a batch would cost, with its fees."""
    batch = batches.get(name)
    total = webchat.Posting(batches, name, webchat.Prolific()).cost()
    rewards, currency = batch["reward"] * batch["places"], batch["currency"]
    sums = {"rewards": rewards, "fees": total - rewards, "total": total}
    in_words = ", ".join(f"{label} {shown(amount, currency)}" for label, amount in sums.items())
    click.echo(json.dumps(sums | {"currency": currency}) if as_json else f"{batch['places']} places: {in_words}")


@click.command()
@click.argument("name")
@confirm_option
@in_a_study
def publish(batches: "webchat.Batches", name: str, agreed: int | None) -> None:
    """Publish a batch's draft on Prolific, once you have agreed to its cost."""
    confirm = partial(confirm_spending, currency=batches.get(name)["currency"], agreed=agreed)
    webchat.Posting(batches, name, webchat.Prolific()).publish(confirm)
    note(f"Batch {name} is published.")


@click.command("add-places")
@click.argument("name")
@click.argument("more", type=click.IntRange(1, 10**6))
@confirm_option
@in_a_study
def add_places(batches: "webchat.Batches", name: str, more: int, agreed: int | None) -> None:
    """Give a batch MORE places: on Prolific too, if it is there.

    \b
    crowdstage batch add-places main 10 --study my-study
    """
    if batches.is_on_prolific(name):
        confirm = partial(confirm_spending, currency=batches.get(name)["currency"], agreed=agreed)
        webchat.Posting(batches, name, webchat.Prolific()).add_places(more, confirm)
    else:
        batches.add_places(name, more)
    note(f"Batch {name} has {batches.get(name)['places']} places, and is {batches.get(name)['status']}.")
    note_budget(batches, name)


COMMANDS = [rows, draft, cost, publish, add_places]
