"""What would break an installed copy, though it works in the checkout. benchmarks/installs.py does the real thing."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

from conftest import ROOT
from hatchling.builders.wheel import WheelBuilder

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGES = ("dm", "simulator", "analysis", "webchat")
FILES = [
    ROOT / "crowdstage.py",
    *(path for name in PACKAGES for path in (ROOT / name).rglob("[!.]*.*") if path.suffix != ".pyc"),
]
POSIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "termios", "tty"}


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported():
    for path in FILES:
        for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_product_imports():
    beside_an_example = {path.stem for path in (ROOT / "webchat" / "examples").rglob("*.py")}
    modules, sources = set(imported()) - beside_an_example, packages_distributions()
    used = {name_of(sources[module][0]) for module in modules - {*PACKAGES, *sys.stdlib_module_names}}
    extras = [extra for name, own in PROJECT["optional-dependencies"].items() if name != "dev" for extra in own]
    assert used ^ set(map(name_of, PROJECT["dependencies"] + extras)) == {"tzdata"}  # data, for zoneinfo
    assert not modules & POSIX_ONLY


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {path.relative_to(ROOT).as_posix() for path in FILES}


def test_help_loads_no_heavy_library_and_nothing_from_the_current_folder(tmp_path):
    for name in PACKAGES:
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong one')")
    command = [sys.executable, "-X", "importtime", "-m", "crowdstage", "batch", "pay", "--help"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert "--by-hand" in done.stdout
    assert not re.findall(r"\| +(numpy|pydantic|flask|gevent|requests|tabulate)$", done.stderr, re.MULTILINE)
