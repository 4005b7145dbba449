import re
import subprocess
import sys
from pathlib import Path

import crowdstage
from analysis import Log
from simulator import Condition
from webchat import Study, load_study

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


def test_the_examples_run(tmp_path):
    (tmp_path / "my-study").mkdir()
    (tmp_path / "my-study" / "study.toml").write_text(blocks("study.md", "toml")[0])
    assert len(load_study(tmp_path / "my-study").conditions) == 2
    script = "".join(block for name in ("study.md", "commands.md", "report.md") for block in blocks(name, "sh"))
    script = f'crowdstage() {{ "{sys.executable}" -m crowdstage "$@"; }}\n{script}'
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    assert {"policy.npz", "report.html", "outcomes.csv"} <= {path.name for path in tmp_path.iterdir()}
    assert b"Bronx Zoo" in subprocess.check_output([sys.executable, "-c", blocks("commands.md", "python")[0]])
