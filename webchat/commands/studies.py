"""The commands for a study as a whole."""

from pathlib import Path

import click

import webchat
from analysis.commands.options import FOLDER
from dm.errors import command_line
from webchat.commands.common import host_option, in_a_study, note, port_option
from webchat.commands.demo import demo
from webchat.commands.rehearsing import rehearse

# How to rehearse each study, so that it has enough dialogues for a clear answer.
REHEARSALS = {"table": "--workers 80", "tools": "--user guest --workers 40", "thesis": "--workers 60 --tasks 4"}
PLAIN_REHEARSALS = {"transit": "--workers 40", "travel": "--workers 40"}
OWN_TABLE_REHEARSAL = "--workers 200"  # on a small table, the learner gains little


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--domain", help="transit, travel, a folder, or module:name.  [default: transit]")
@click.option("--example", type=click.Choice(list(REHEARSALS)), help="Write a whole worked study, with its own domain.")
def init(folder: Path, domain: str | None, example: str | None) -> None:
    """Start a study: write a commented study.toml.

    The examples are a study on a CSV table, an agent with tools, and the thesis's study of trips in Manhattan.

    \b
    crowdstage init my-study
    crowdstage init hotel --example tools
    """
    click.echo(webchat.init_study(folder, domain, example=example))
    size = REHEARSALS[example] if example else PLAIN_REHEARSALS.get(domain or "transit", OWN_TABLE_REHEARSAL)
    if any(condition.url for condition in webchat.load_study(folder).conditions):
        note("First name your own agents in it, under [[conditions]].")
        size = "--workers 20"  # each of their turns may cost money
    note(f"Edit it, and try it on simulated workers: {command_line('rehearse', folder)} {size}")
    note(f"Then, for people: {command_line('batch', 'new', 'first', '--study', folder)} --places 10 --tasks 2")


@click.command()
@click.argument("folder", type=FOLDER)
@host_option
@port_option
@click.option("--public-url", default="", help="Where workers reach the server, if it is behind a proxy.")
def serve(folder: Path, host: str, port: int, public_url: str) -> None:
    """Serve a study to workers, and print its links.

    \b
    crowdstage serve my-study --public-url https://lab.example.org/chat
    """
    webchat.serve(folder, host, port, click.echo, public_url)


@click.command()
@click.argument("worker")
@click.confirmation_option(prompt="Erase all that this worker typed, and unlearn it? This cannot be undone.")
@in_a_study
def forget(batches: "webchat.Batches", worker: str) -> None:
    """Erase a worker's data from the log and from what was learnt. Their ID and pay stay in the ledger.

    \b
    crowdstage forget ann --study my-study
    """
    dialogues = webchat.forget(batches.log, worker, batches.are_in_use())
    note(f"Erased {dialogues} dialogue(s) of {worker}. Backups, exports and saved policies are yours to clear.")
    if batches.log.setting(webchat.UNSCRUBBED):
        note("Workers are chatting, so the server will rewrite the file, to clear old copies, once they are done.")


@click.command()
@click.argument("language")
@click.option("--study", type=FOLDER, default=".", show_default=True, help="The study's folder.")
def translate(language: str, study: Path) -> None:
    """Write LANGUAGE.po, with every message that workers see, for you to fill in. Again, it adds any new ones.

    \b
    crowdstage translate fr --study my-study
    """
    path, left = webchat.write_translation(study, language)
    click.echo(path)
    note(f'{left} message(s) have no translation yet. To use the file, write language = "{language}" in study.toml.')


COMMANDS = [init, translate, serve, demo, rehearse, forget]
