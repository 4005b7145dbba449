"""`simulate`, `train` and `chat`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import dm
import simulator
from dm.commands import FILE, timetable_option

if TYPE_CHECKING:
    from dm.pipeline.policies.base import Policy

Command = Callable[..., None]

LONGEST_TURN = 2000  # characters


def _rate(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not from 0 to 1. Write 15% as 0.15.")
    return value


def _settings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for key, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise click.BadParameter(f"{key!r} has no value. Write KEY=VALUE, such as kernel=sum.")
        try:
            settings[key.strip().replace("-", "_")] = json.loads(value)
        except (ValueError, RecursionError):
            settings[key.strip().replace("-", "_")] = value.strip()
    return settings


def _names(_context: click.Context, _option: click.Parameter, text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def system_options(policy: str) -> Callable[[Command], Command]:
    """Make the decorator that adds the options which choose a system and its noise."""
    return _options(
        click.option(
            "--domain", default="transit", show_default=True, help="transit, travel, a folder, or module:name."
        ),
        click.option("--policy", default=policy, show_default=True, help="A name, FILE.npz, or module:Class."),
        click.option(
            "--set", "settings", multiple=True, callback=_settings, metavar="KEY=VALUE", help="Of the policy."
        ),
        click.option("--error-rate", default=0.0, callback=_rate, show_default=True, help="From 0 to 1."),
        click.option(
            "--confusions",
            type=click.Choice(["sound", "uniform"]),
            help="What a value is misheard as.  [default: sound, but uniform in a single task]",
        ),
        click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True),
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
users_option = click.option("--users", type=FILE, help="A metadata file, read over the domain's own.")
run_options = _options(
    click.option("--dialogues", type=click.IntRange(min=1), default=1000, show_default=True),
    click.option("--task", type=click.Choice(["single", "staged"]), default="single", show_default=True),
    click.option("--stages", default="", callback=_names, metavar="A,B,...", help="In place of the usual three."),
    users_option,
    click.option("--level", type=click.Choice(["act", "text"]), default="act", show_default=True),
    click.option("--prior", type=click.Choice(["simulator", "none"]), default="simulator", show_default=True),
    json_option,
)


@click.command()
@system_options("handcrafted")
@run_options
@click.option("--processes", type=click.IntRange(1, 61), default=1, show_default=True, help="The result is the same.")
def simulate(
    policy: str,
    settings: dict[str, Any],
    prior: str,
    error_rate: float,
    seed: int,
    dialogues: int,
    processes: int,
    as_json: bool,
    **scenario: Any,
) -> None:
    """Measure a policy against simulated users. It never learns or explores.

    \b
    crowdstage simulate --policy handcrafted --error-rate 0.3 --task staged
    """
    chosen = _policy(policy, settings, prior)
    with progress(dialogues) as advance:
        tally = simulator.simulate(
            chosen, simulator.Scenario(**scenario), dialogues, error_rate, seed, processes, advance
        )
    _show(tally.as_json() | {"error_rate": error_rate}, as_json)


@click.command()
@system_options("gpsarsa")
@run_options
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.npz")
def train(
    policy: str,
    settings: dict[str, Any],
    prior: str,
    error_rate: float,
    seed: int,
    dialogues: int,
    as_json: bool,
    out: Path,
    **scenario: Any,
) -> None:
    """Train a learner against simulated users, and save it.

    \b
    crowdstage train --policy gpsarsa --error-rate 0.3 --dialogues 500 --out policy.npz
    """
    learner = _policy(policy, settings, prior)
    if not isinstance(learner, dm.Learner):
        raise dm.InputError(f"--policy {policy} does not learn. Train gpsarsa, hla, another learner or a saved policy.")
    require_policy_path(out)
    with progress(dialogues) as advance:
        learner, tally = simulator.train(learner, simulator.Scenario(**scenario), dialogues, error_rate, seed, advance)
    dm.write_whole(out, learner.to_bytes())
    _show(tally.as_json() | {"error_rate": error_rate}, as_json)


@click.command()
@system_options("gpsarsa")
@timetable_option
@click.option("--url", help="Of an openai or rasa bot.")
@click.option("--model", help="Of an openai bot.")
@click.option("--prompt", metavar="FILE", help="An openai bot's system prompt.")
@click.option("--function", metavar="MODULE:NAME", help="A python bot.")
@click.option("--verbose", is_flag=True, help="Also show each turn's parse, what was heard, and the act.")
def chat(
    domain: str,
    policy: str,
    settings: dict[str, Any],
    error_rate: float,
    confusions: Any,
    seed: int,
    timetable: Path | None,
    verbose: bool,
    **bot: str | None,
) -> None:
    """Talk to the dialogue system, or to an outside bot, in the terminal. Ctrl-D ends the chat.

    \b
    crowdstage chat --error-rate 0.15 --verbose
    crowdstage chat --policy openai --url http://127.0.0.1:8080/v1 --model NAME
    """
    where = {key: value for key, value in bot.items() if value}
    system = dm.make_system(policy, where, settings)
    loaded = dm.load_domain(domain, timetable=timetable)
    conversation = simulator.Chat(loaded, system, error_rate, seed, confusions or "sound")
    if loaded.has_clock:
        click.echo(f"It is {conversation.now:%A %H:%M}. {loaded.credit}".strip(), err=True)
    click.echo(conversation.greeting)
    while True:
        if sys.stdin.isatty():
            click.echo("> ", nl=False, err=True)
        if not (line := sys.stdin.buffer.readline().decode(sys.stdin.encoding, errors="replace")):
            break
        if len(line := line.strip()) > LONGEST_TURN:
            click.echo(f"That has {len(line):,} characters. Say it in {LONGEST_TURN:,} at most.", err=True)
            continue
        turn = conversation.say(line)
        notes = (turn.workings() if verbose else []) + turn.warnings()
        for name, note in notes:
            click.echo(f"  {name + ':':6} {note}", err=True)
        click.echo(turn.reply)


@contextmanager
def progress(length: int, label: str = "") -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal's standard error, and give the function that moves it on."""
    steps = max(1, length // 500)
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=length, label=label, file=sys.stderr, hidden=hidden, update_min_steps=steps) as bar:
        yield bar.update


def require_policy_path(out: Path) -> None:
    """Refuse a path at which a policy could not be saved."""
    if out.suffix != ".npz" or not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise dm.InputError(f"--out {out} must end in .npz, and be in a folder that exists and can be written to.")


def _policy(name: str, settings: dict[str, Any], prior: str) -> "Policy":
    if name in dm.SYSTEMS:
        raise dm.InputError(f"--policy {name} is an outside bot, which takes text. Use `chat` or `rehearse`.")
    # Every other policy starts with nothing learnt anyway.
    return dm.make_policy(name, **({"prior": prior} | settings if name == "gpsarsa" else settings))


def _show(result: dict[str, Any], as_json: bool) -> None:
    lines = [
        f"{result['dialogues']} simulated dialogues in {result['seconds']:.1f} s",
        f"success {result['success']:.1%}, reward {result['reward']:.1f}, turns {result['turns']:.1f}",
        f"error rate {result['error_rate']:.1%} nominal, {result['concept_error_rate']:.1%} of concepts in fact",
        *(f"stage {stage['stage']}: {stage['success']:.1%}" for stage in result["stages"] if len(result["stages"]) > 1),
    ]
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(lines))


COMMANDS = [simulate, train, chat]
