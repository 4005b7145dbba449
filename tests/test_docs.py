import re
import shlex
import shutil
from pathlib import Path

from conftest import run

import crowdstage
from analysis import Log
from simulator import Condition
from webchat import Study

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def test_every_command_setting_and_table_is_documented(tmp_path):
    for name, command in crowdstage.main.commands.items():
        for verb in getattr(command, "commands", [""]):
            assert f"`{name} {verb}".strip() in "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for key in [*Study.model_fields, *Condition.model_fields]:
        assert f"| `{key}` |" in page("study.md")
    with Log.for_writing(tmp_path) as log:
        for name in [*log.table_names(), *log.table("turns").columns_dict.keys() - {"dialogue", "number", "stage"}]:
            assert f"`{name}`" in page("log.md")


def test_every_link_leads_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            linked = path.parent / target if target else path
            assert linked.exists(), f"{path.name} links to {target}"
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                path.name,
                anchor,
            )


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("analysis.findings.predictions.MOST", 10)  # simulated dialogues for each rate
    shutil.copytree(ROOT / "examples", "examples")
    Path("my-study").mkdir()
    Path("my-study/study.toml").write_text(blocks("study.md", "toml")[0])
    Path("users.toml").write_text(blocks("simulator.md", "toml")[0])
    assert run("simulate", "--users", "users.toml", "--dialogues", 20).exit_code == 0
    for name in ("study", "commands", "domains", "simulator", "policies", "report", "statistics", "paying"):
        for line in "".join(blocks(f"{name}.md", "sh")).replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            result = run(*words[words.index("crowdstage") + 1 :], input=words[1] if words[0] == "echo" else None)
            assert result.exit_code == 0, (line, result.stderr)
        for program in blocks(f"{name}.md", "python"):
            exec(program, {})
    assert {"policy.npz", "report.html", "fitted.toml", "now.npz"} <= {path.name for path in tmp_path.iterdir()}
    assert "Bronx Zoo" in capsys.readouterr().out
