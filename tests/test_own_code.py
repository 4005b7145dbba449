"""What RL researchers bring: their own policy, or an agent for a Gymnasium environment."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
from conftest import run
from gymnasium.utils.env_checker import check_env

from simulator.environment import DialogueEnv

CAUTIOUS = (Path(__file__).parents[1] / "examples" / "cautious.py").read_text()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"features": "thesis", "acts": 17, "task": "staged"}, {"domain": "travel"}])
def test_the_environment_passes_gymnasiums_checker(options):
    check_env(gymnasium.make("crowdstage/Dialogue-v0", **options).unwrapped)


def test_an_episodes_return_is_twenty_less_its_turns_and_sense_is_rewarded():
    def episodes(choose):
        env = DialogueEnv(error_rate=0.15)
        for seed in range(40):
            (_, info), rewards, done = env.reset(seed=seed), [], False
            while not done:
                _, reward, done, _, info = env.step(choose(info["action_mask"]))
                rewards.append(reward)
            assert sum(rewards) <= 20 * info["is_success"] - len(rewards) - 1
            yield sum(rewards)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)

    assert sum(episodes(lambda mask: mask.argmax())) / 40 > 14
    assert sum(episodes(lambda mask: 2)) / 40 < 0


def test_a_policy_in_a_file_named_like_one_of_our_packages(tmp_path):
    (tmp_path / "dm.py").write_text(CAUTIOUS)
    (tmp_path / "analysis.py").write_text("raise SystemExit('the wrong analysis')")
    command = [Path(sys.executable).with_name("crowdstage"), "simulate", "--policy=dm:Cautious", "--set=threshold=0.9"]
    printed = subprocess.check_output(
        [*command, "--dialogues=110", "--error-rate=0.15", "--processes=2", "--json"], cwd=tmp_path
    )
    assert json.loads(printed)["success"] > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("class Cautious", "class Careful"), "has no class or function 'Cautious'"),
        (("def decide", "def choose"), "has no method decide"),
        (("from dm", "form dm"), "SyntaxError"),
        (('[Item("request", slot)]', '"request"'), "Return a list of one or more dm.Item"),
        (('Item("request", slot)', 'Item("request", "form")'), "Did you mean 'from'?"),
        (('Item("request", slot)', 'Item("offer", slot, "A")'), "An offer needs from and to"),
    ],
)
def test_a_mistake_in_a_policy_is_explained(tmp_path, monkeypatch, change, message):
    (tmp_path / "mine.py").write_text(CAUTIOUS.replace(*change))
    monkeypatch.chdir(tmp_path)
    result = run("simulate", "--policy", "mine:Cautious", "--dialogues", 20)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
