"""`simulate`, `train` and `chat`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

import dm
import simulator
from dm.commands import timetable_option

T = TypeVar("T")
Command = Callable[..., None]


def _rate(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not from 0 to 1. Write 15% as 0.15.")
    return value


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def system_options(policy: str) -> Callable[[Command], Command]:
    return _options(
        click.option("--domain", type=click.Choice(["transit"]), default="transit", expose_value=False),
        click.option("--policy", default=policy, show_default=True, help="A policy's name, or FILE.npz."),
        click.option("--error-rate", default=0.0, callback=_rate, show_default=True, help="From 0 to 1."),
        click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True),
    )


run_options = _options(
    click.option("--dialogues", type=click.IntRange(min=1), default=1000, show_default=True),
    click.option("--task", type=click.Choice(["single", "staged"]), default="single", show_default=True),
    click.option("--prior", type=click.Choice(["simulator", "none"]), default="simulator", show_default=True),
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a summary."),
)


@click.command()
@system_options("handcrafted")
@run_options
def simulate(policy: str, error_rate: float, seed: int, dialogues: int, task: str, prior: str, as_json: bool) -> None:
    """Measure a policy against simulated users. It never learns or explores.

    \b
    crowdstage simulate --policy handcrafted --error-rate 0.3 --task staged
    """
    world, tasks = simulator.experiment(task, dialogues, seed)
    chosen = dm.make_policy(policy, prior=prior != "none")
    _show(
        simulator.simulate(chosen, world, _with_progress(tasks, dialogues), error_rate, seed).as_json(),
        as_json,
    )


@click.command()
@system_options("gpsarsa")
@run_options
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.npz")
def train(
    policy: str, error_rate: float, seed: int, dialogues: int, task: str, prior: str, as_json: bool, out: Path
) -> None:
    """Train a learner against simulated users, and save it.

    \b
    crowdstage train --policy gpsarsa --error-rate 0.3 --dialogues 500 --out policy.npz
    """
    learner = dm.make_policy(policy, prior=prior != "none")
    if not isinstance(learner, dm.Learner):
        raise dm.InputError(f"--policy {policy} does not learn. Train gpsarsa, gpsarsa-thesis or a saved policy.")
    if out.suffix != ".npz" or not out.parent.is_dir():
        raise dm.InputError(f"--out {out} must end in .npz, and be in a folder that exists.")
    world, tasks = simulator.experiment(task, dialogues, seed)
    learner, tally = simulator.train(learner, world, _with_progress(tasks, dialogues), error_rate, seed)
    dm.write_whole(out, learner.to_bytes())
    _show(tally.as_json(), as_json)


@click.command()
@system_options("gpsarsa")
@timetable_option
@click.option("--verbose", is_flag=True, help="Also show each turn's parse, N-best list and act.")
def chat(policy: str, error_rate: float, seed: int, timetable: Path | None, verbose: bool) -> None:
    """Talk to the dialogue system in the terminal. Ctrl-D ends the chat.

    \b
    crowdstage chat --error-rate 0.15 --verbose
    """
    city = dm.load_city(timetable)
    conversation = simulator.Chat(city, dm.make_policy(policy), error_rate, seed)
    click.echo(f"It is {conversation.now:%A %H:%M}. {city.timetable.credit}".strip(), err=True)
    click.echo(conversation.greeting)
    while True:
        click.echo("> " * sys.stdin.isatty(), nl=False, err=True)
        if not (line := sys.stdin.readline()):
            break
        exchange = conversation.say(line)
        if verbose:
            heard = ", ".join(f"{item} {score:.2f}" for item, score in exchange.nbest)
            click.echo(
                f"  parse: {dm.written(exchange.parse)}\n  heard: {heard}\n  act:   {dm.written(exchange.acts)}",
                err=True,
            )
        click.echo(exchange.reply)


def _with_progress(items: Iterable[T], length: int) -> Iterator[T]:
    hidden = not sys.stderr.isatty()
    with click.progressbar(items, length, file=sys.stderr, hidden=hidden, update_min_steps=50) as progress:
        yield from progress


def _show(result: dict[str, Any], as_json: bool) -> None:
    lines = [
        f"{result['dialogues']} simulated dialogues in {result['seconds']:.1f} s",
        f"success {result['success']:.1%}, reward {result['reward']:.1f}, turns {result['turns']:.1f}",
        *(f"stage {stage['stage']}: {stage['success']:.1%}" for stage in result["stages"] if len(result["stages"]) > 1),
    ]
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(lines))


COMMANDS = [simulate, train, chat]
