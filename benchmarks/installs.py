"""Install crowdstage as its users do, and run it: python -m benchmarks.installs [wheel|git|oldest ...]

Each way gets a clean environment outside the checkout. `git` installs the last commit, and `oldest` takes the
lowest version of each dependency that pyproject.toml allows. Set PYTHON to try another interpreter.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
WAYS = ("wheel", "git", "oldest")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
EXAMPLES = ("table", "tools", "thesis")


def run(*command: str | Path, folder: Path) -> str:
    return finished(*command, folder=folder).stdout


def finished(*command: str | Path, folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done


def install(way: str, scratch: Path) -> Path:
    """Returns the command."""
    run(os.environ.get("PYTHON", sys.executable), "-m", "venv", "environment", folder=scratch)
    programs = scratch / "environment" / ("Scripts" if os.name == "nt" else "bin")
    pip = programs / "pip"
    if way == "wheel":
        run(pip, "wheel", "--no-deps", ROOT, folder=scratch)
        run(pip, "install", "--no-compile", *scratch.glob("*.whl"), folder=scratch)
    elif way == "git":
        commit = run("git", "rev-parse", "HEAD", folder=ROOT).strip()
        run(pip, "install", "--no-compile", f"git+{ROOT.as_uri()}@{commit}", folder=scratch)
    else:
        run(pip, "install", "--no-compile", "uv", folder=scratch)
        oldest = ("--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml")
        run(programs / "uv", "pip", "install", "--python", programs / "python", *oldest, ROOT, folder=scratch)
    return programs / "crowdstage"


def try_the_demo(crowdstage: Path, folder: Path) -> None:
    """Its pages, and every file that they load."""
    get = build_opener(ProxyHandler({}), HTTPCookieProcessor).open
    command: list[str | Path] = [crowdstage, "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            tour, _, task = (server.stdout.readline().rpartition(" ")[2].strip() for _ in range(3))
            for link in (tour, task):
                assets = re.findall(r'(?:src|href)="([^"]*static/[^"]+)"', get(link).read().decode())
                assert assets, "the page loads no script"
                for asset in assets:
                    get(urljoin(link, asset)).close()
        finally:
            server.terminate()


def try_a_study(crowdstage: Path, folder: Path) -> None:
    run(crowdstage, "rehearse", "demo-study", "--workers", "4", "--tasks", "2", folder=folder)
    report = json.loads(run(crowdstage, "report", "demo-study", "--json", "--out", "report.html", folder=folder))
    assert report["dialogues"] == 8 and "<svg" in (folder / "report.html").read_text(encoding="utf-8")
    run(crowdstage, "export", "demo-study", "--out", "outcomes.csv", folder=folder)
    run(crowdstage, "report", "outcomes.csv", "--all", "--tables", "tables", folder=folder)
    run(crowdstage, "calibrate", "demo-study", folder=folder)
    run(crowdstage, "batch", "review", "demo", "--study", "demo-study", folder=folder)
    run(crowdstage, "simulate", "--domain", "travel", "--dialogues", "10", folder=folder)


def try_an_example(crowdstage: Path, example: str, folder: Path) -> None:
    """Rehearse it as `init` suggests, which must end in a clear answer."""
    advice = finished(crowdstage, "init", example, "--example", example, folder=folder).stderr
    (rehearsal,) = re.findall(r"crowdstage (rehearse .*)", advice)
    run(crowdstage, *rehearsal.split(), folder=folder)
    report = json.loads(run(crowdstage, "report", example, "--json", folder=folder))
    (comparison,) = report["primary"]["comparisons"]
    assert comparison["verdict"] == "better", (example, comparison)


if __name__ == "__main__":
    for way in sys.argv[1:] or WAYS:
        if way not in WAYS:
            sys.exit(f"There is no way {way!r}. Choose from: {', '.join(WAYS)}.")
        with tempfile.TemporaryDirectory() as scratch:
            started, elsewhere = perf_counter(), Path(scratch, "an unrelated földer")
            command = install(way, Path(scratch))
            installed = perf_counter()
            elsewhere.mkdir()
            try_the_demo(command, elsewhere)
            try_a_study(command, elsewhere)
            for example in EXAMPLES:
                try_an_example(command, example, elsewhere)
        print(f"{way:8} installed in {installed - started:.0f} s, and ran in {perf_counter() - installed:.0f} s")
