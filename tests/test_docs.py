"""The manual is true: its examples run, its links and paths exist, and it leaves no command or setting out."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from conftest import ROOT, run
from feeds import write_feed
from servers import ServerProcess
from workers import Worker, request_for

import crowdstage
from analysis import Log
from simulator import Condition
from webchat import Study, load_study

FIRST_STUDY = ROOT / "docs" / "first-study.md"
WALK_THROUGHS = [ROOT / "docs" / f"{name}.md" for name in ("thesis", "own-agent", "own-results")]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:`(?P<file>[^`\n]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```", re.DOTALL | re.MULTILINE)
FOR_A_PUBLIC_SERVER = {"ini", "nginx"}  # test_proxy.py runs the second
SMALLER = {  # these come last, and so outrank an example's own
    "rehearse": "--workers 2 --tasks 1",
    "report": "--simulations 10",
    "simulate": "--dialogues 10",
    "train": "--dialogues 10",
    "experiment": "--dialogues 2 --repeats 2 --processes 1",
}


def each_of(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.stem)


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def run_line(line, smaller, serve):
    """Returns what it printed."""
    words, typed = shlex.split(line, comments=True), None
    if words[0] == "echo":
        _, typed, _pipe, *words = words
    assert words[0] == "crowdstage", line
    if words[1] == "serve":
        serve(Path(words[2]).resolve())
        return ""
    result = run(*words[1:], *smaller.get(words[1], "").split(), input=typed)
    assert result.exit_code == 0, (line, result.stderr)
    return result.output


def serve_and_do_a_task(study):
    server = ServerProcess(study)
    try:
        worker = Worker(server, "reader", batch=re.search(r"Workers: .*/task/(\S+)", server.printed)[1])
        for _ in range(5):  # as the page says, they correct what it mishears
            if "•" in worker.say(request_for(worker.state["card"]))["text"]:
                break
        worker.do_task()
        assert worker.tell("withdraw")["code"]
        worker.socket.disconnect()
    finally:
        server.kill()


def save(path, text, rest_of_page):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if path.name == "study.toml":
        load_study(path.parent)
    else:
        assert f" {path.parts[0]}" in rest_of_page, f"no command reads {path}"


def follow(page, smaller=SMALLER, serve=serve_and_do_a_task):
    """Do as the page says, in the current folder.

    A block of TOML or CSV is the file that is named just before it. Each paragraph of an `output` block must have been
    printed by the last block of commands, however its lines are broken.
    """
    printed = ""
    for block in BLOCK.finditer(read(page)):
        match block["language"]:
            case "sh":
                printed = "".join(run_line(line, smaller, serve) for line in block["text"].splitlines())
            case "output":
                for quoted in block["text"].split("\n\n"):
                    assert " ".join(quoted.split()) in " ".join(printed.split()), printed
            case "python":
                exec(block["text"], {})
            case "toml" | "csv":
                save(Path(block["file"]), block["text"], block.string[block.end() :])
            case language:
                assert language in {"console", "text", *FOR_A_PUBLIC_SERVER}


@pytest.fixture(scope="module")
def first_study(tmp_path_factory):
    """The folder as the first page leaves it, which the others carry on from."""
    with chdir(folder := tmp_path_factory.mktemp("reader")):
        shutil.copytree(ROOT / "examples", "examples")
        write_feed("feed.zip")
        follow(FIRST_STUDY)
    return folder


def test_the_first_study_has_a_rehearsal_and_its_readers_task(first_study):
    assert "from a rehearsal" in read(first_study / "rehearsal.html")
    with Log.for_reading(first_study / "my-study") as log:
        assert log.value("select count(*) from stages where ending = 'found'") == 3


@each_of(page for page in PAGES if page not in (FIRST_STUDY, *WALK_THROUGHS))
def test_the_examples_run(page, first_study, tmp_path, monkeypatch):
    shutil.copytree(first_study, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    follow(page)


def test_commands_that_cannot_run_here_are_well_formed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = [block for page in PAGES for block in BLOCK.finditer(read(page))]
    for file in filter(None, (block["file"] for block in blocks)):  # a command may name a folder that a page has made
        Path(file).parent.mkdir(exist_ok=True)
    blocks = [block for block in blocks if block["language"] == "console"]
    for line in re.findall(r"(?m)^crowdstage (.*)", "".join(block["text"] for block in blocks)):
        command, words = crowdstage.main, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


def test_every_command_setting_and_table_is_documented(tmp_path):
    manual = " ".join(" ".join(map(read, PAGES)).split())
    for name, command in crowdstage.main.commands.items():
        for verb in getattr(command, "commands", [""]):
            assert re.search(f"(`|crowdstage ){name} ?{verb}", manual), (name, verb)
    for key in [*Study.model_fields, *Condition.model_fields]:
        assert f"| `{key}` |" in read("study.md")
    with Log.for_writing(tmp_path) as log:
        columns = {name for (name,) in log.execute("select name from pragma_table_info('turns')")}
        for name in [*log.table_names(), *columns - {"dialogue", "number", "stage"}]:
            assert f"`{name}`" in read("log.md")


@each_of(PAGES)
def test_every_link_and_source_path_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", read(page))  # a link in code is only an example
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", read(linked)) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
    for path in re.findall(r"`((?:dm|simulator|analysis|webchat|benchmarks|tests|examples)/[\w./-]*)", read(page)):
        assert (ROOT / path).exists(), path
    for name in re.findall(r"python -m benchmarks\.(\w+)", read(page)):
        assert (ROOT / "benchmarks" / f"{name}.py").exists(), name


def test_the_map_has_every_folder_and_only_what_exists():
    tables = re.findall(r"(?m)^\| In `(\w+)/`.*\n((?:\|.*\n)+)", read("architecture.md"))
    assert len(tables) == 4
    for package, rows in tables:
        for name in re.findall(r"`([\w/]+(?:\.py|/))`", rows):
            assert any((ROOT / package).rglob(name.rstrip("/"))), name
        for folder in (ROOT / package).glob("*/**/__init__.py"):
            assert re.search(f"[`/]{folder.parent.name}/", rows) or folder.parent.name == "commands", folder
