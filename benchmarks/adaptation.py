"""How much of the way to the best policy each learner gets, as Markdown tables: python -m benchmarks.adaptation

It does the runs of `crowdstage experiment adaptation`, ablations, and a search for the best policy for each kind
of user, all on the same test dialogues. Runs are kept in the folder `benchmark-runs`. Delete it after a change.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from analysis.calibration.fitting import fit_users
from analysis.experiments.adaptation import AUDIENCES, LEARNERS, REPEATS, Audience
from analysis.experiments.plans import TrainingRun
from analysis.experiments.running import RunResult, RunStore, measure, perform
from benchmarks.population import Channel, Quitting, chances_of_quitting, play
from benchmarks.prior import STEPS, fit_q
from dm import make_policy, write_whole
from dm.chance import stream
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.gp_learner import GpLearner
from simulator import Scenario
from simulator.dialogue.record import Dialogue
from simulator.dialogue.rewards import episodes_of
from simulator.simulation import Player, Simulation

SEED = 3000
LONG = 1000  # dialogues of long training, and of practice
SARSA_ALONE: dict[str, Any] = {"infer_kind": False, "variance_scale": 1}
ABLATIONS = {"Sarsa alone": SARSA_ALONE, "inference alone": {"p": 1e-6, "shared_p": 0}}
STORE = RunStore(Path("benchmark-runs"))


def learn(
    learner: GpLearner, simulation: Simulation, error_rate: float, dialogues: int, seed: int
) -> tuple[GpLearner, list[Dialogue]]:
    player, rng, played = Player(simulation, seed), stream(seed, "training tasks"), []
    for _ in range(dialogues):
        played.append(player.play(simulation.draw_task(rng), simulation.setup(learner, error_rate, explore=True)))
        for episode in episodes_of(played[-1], simulation.domain, simulation.metadata):
            learner = learner.after(episode)
    return learner, played


def untrained(**settings: Any) -> GpLearner:
    learner = make_policy("gpsarsa", **settings)
    assert isinstance(learner, GpLearner)
    return learner


@cache
def practised(users: Audience, seed: int) -> GpLearner:
    """The design that we did not keep: fit the simulated user to 30 dialogues, and let Sarsa practise against it."""
    learner, played = learn(untrained(**SARSA_ALONE), users.scenario.load(), users.error_rate, 30, seed)
    default = Scenario(users.domain, "staged").load()
    fitted = fit_users(default, [(str(number), dialogue) for number, dialogue in enumerate(played)], simulated=True)
    return learn(learner, replace(default, metadata=fitted.metadata), users.error_rate, LONG, seed + 1)[0]


@cache
def long_trained(users: Audience, seed: int) -> GpLearner:
    return learn(untrained(), users.scenario.load(), users.error_rate, LONG, seed)[0]


@cache
def specialist(users: Audience, seed: int) -> GpLearner:
    """A Q fitted to these users alone, with their true settings."""
    metadata, start = users.scenario.load().metadata, long_trained(users, seed).prior
    kinds = [(kind.chance, kind.user) for kind in metadata.kinds.values()] or [(1.0, metadata.user)]
    steps = play(Channel(users.scenario, users.error_rate, lapses={"accept_wrong": 0, "leave_early": 0}), STEPS, seed)
    ways = [Quitting(user.accept_wrong, user.patience, user.hang_up, user.leave_early) for _, user in kinds]
    (reached, quits), shares = chances_of_quitting(steps, ways), np.array([[share] for share, _ in kinds])
    mixed = reached @ shares
    assert start
    weights = fit_q(steps, start, mixed, (reached * quits) @ shares / mixed, around=start.weights[..., None])
    return replace(untrained(), prior=start._replace(weights=weights[..., 0]))


def results(runs: list[TrainingRun], do: Callable[[TrainingRun], RunResult] = perform) -> Floats:
    """Each repeat's mean success and reward: (repeats, 2)."""
    for run in STORE.missing(runs):
        write_whole(STORE.path(run), do(run).to_npz())
    return np.array([STORE.load(run).test.mean(axis=0)[:2] for run in runs])


def made_by(make: Callable[[Audience, int], GpLearner], users: Audience, policies: int) -> Floats:
    """The results of a few policies that are slow to make. The repeats share them."""

    def do(run: TrainingRun) -> RunResult:
        return RunResult(np.empty((0, 3)), measure(make(users, SEED + 2 * (run.seed % policies)), run))

    return results(users.series("", make.__name__, {}, 0).runs, do)


def everything(users: Audience) -> dict[str, Floats]:
    def named(policy: str, train: int = 0, **settings: Any) -> Floats:
        return results(users.series("", policy, settings, train).runs)

    found = {"handcrafted": named("handcrafted"), "tuned": named("tuned")}
    found |= {f"{label} {n}": named(policy, n) for label, policy in LEARNERS.items() for n in (0, 30, 100)}
    if not users.is_held_out:
        found |= {f"{label} 0": found["gpsarsa 0"] for label in (*ABLATIONS, "practice")}
        found |= {f"{label} {n}": named("gpsarsa", n, **own) for label, own in ABLATIONS.items() for n in (30, 100)}
        found["practice 30"] = made_by(practised, users, REPEATS // 2)
    candidates = {
        "specialist": made_by(specialist, users, 1),
        "long training": made_by(long_trained, users, 2),
        "rules": found["tuned"],
        "bold rules": named("tuned", offer_from=0.15),
        "wary rules": named("tuned", offer_from=0.85, insist_from=0.85),
    }
    best = max(candidates, key=lambda name: candidates[name][:, 1].mean())
    print(users.name, {name: round(float(one[:, 1].mean()), 2) for name, one in candidates.items()}, flush=True)
    return found | {"best": candidates[best]}


def gap_closed(kinds: list[dict[str, Floats]], label: str, train: int) -> str:
    """Of the gap summed over the kinds, with its standard error from the spread between each kind's repeats."""
    if any(f"{label} {train}" not in own for own in kinds):
        return "-"
    start, now, best = (np.array([k[name][:, 1] for k in kinds]) for name in (f"{label} 0", f"{label} {train}", "best"))
    share = (now - start).mean() / (gap := (best - start).mean())
    error = np.sqrt((now - start - share * (best - start)).var(axis=1, ddof=1).mean() / now.size) / gap
    return f"{share:.0%} ± {100 * error:.0f}"


def main() -> None:
    STORE.folder.mkdir(exist_ok=True)
    found = {users: everything(users) for users in AUDIENCES}
    columns = ["handcrafted", "tuned", *(f"{label} {n}" for label in LEARNERS for n in (0, 30, 100)), "best"]
    cells = [
        [users.name, *("{:.0f} / {:.1f}".format(*own[name].mean(axis=0) * [100, 1]) for name in columns)]
        for users, own in found.items()
    ]
    print(f"\n{tabulate(cells, ['Users', *columns], 'github')}")
    seen, held_out = ([own for users, own in found.items() if users.is_held_out == held] for held in (False, True))
    rows = [
        [
            label,
            *(gap_closed(kinds, label, train) for kinds in ([*found.values()], held_out, seen) for train in (30, 100)),
            min(
                (own[f"{label} {train}"] - own[f"{label} 0"])[:, 1].mean()
                for own in found.values()
                for train in (30, 100)
                if f"{label} {train}" in own
            ),
        ]
        for label in [*LEARNERS, *ABLATIONS, "practice"]
    ]
    headers = ["Gap closed by", "30", "100", "Held out, 30", "Held out, 100", "Others, 30", "Others, 100", "Least gain"]
    print(f"\n{tabulate(rows, headers, 'github', floatfmt='+.2f')}")


if __name__ == "__main__":
    main()
