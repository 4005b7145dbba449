"""Starting a study: the plain one or a worked example, from the files in webchat/examples/."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from analysis.files.folders import write_folder
from dm.domains import TRANSIT, load_domain, names_code
from dm.domains.table.drafting import new_domain
from dm.errors import InputError, require_choice
from dm.slot_domain import SlotDomain
from webchat.study.study_file import STUDY_FILE, Study

EXAMPLES = Path(__file__).parents[1] / "examples"
EXAMPLE_NAMES = ("table", "tools", "thesis")
TABLE = EXAMPLES / "cottages.csv"
# The more values a goal has, the less noise it takes to make the control fail. Travel's have six, and a table's few.
TRAVEL_NOISE, TABLE_NOISE = 0.1, 0.4
TWO_BOTS = """\
[[conditions]]                       # the first is the control. Name your own agents here: see docs/bots.md
name = "model"
policy = "openai"                    # or "rasa"; or "python", with function = "bot:reply" in place of url and model
url = "http://127.0.0.1:8080/v1"
model = "my-model"
error_rate = 0                       # the share of words that are misheard

[[conditions]]
name = "other model"
policy = "openai"
url = "http://127.0.0.1:8080/v1"
model = "my-other-model"
error_rate = 0

"""


def init_study(
    folder: Path, domain: str | None = None, error_rate: float | None = None, example: str | None = None
) -> Path:
    """Start a study by writing a commented `study.toml`, and the files that it names. No file is overwritten.

    Args:
        folder: Where to write. It is made if it is missing.
        domain: "transit" (the default), "travel", a domain's folder, or module:name.
        error_rate: The noise in each condition, in place of the study's own.
        example: "table", "tools" or "thesis", for a whole worked study. Each has its own domain.

    Returns:
        The path of `study.toml`.

    Example:
        init_study(Path("my-study"), example="tools")
    """
    if example is None:
        files = _plain_study(folder, domain or TRANSIT)
    elif domain is None:
        files = _example(example)
    else:
        raise InputError(f"The example {example!r} has its own domain, so it cannot take {domain!r}. Leave one out.")
    if error_rate is not None:
        files[STUDY_FILE] = _with_noise(files[STUDY_FILE], error_rate)
    _require_room(folder, files)
    if example == "table":
        new_domain(TABLE, folder / TABLE.stem)
    last = {STUDY_FILE: files.pop(STUDY_FILE)}  # so that a folder with this file is a whole study
    write_folder(folder, {name: text.encode() for name, text in (files | last).items()})
    return folder / STUDY_FILE


def _files_of(name: str) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in (EXAMPLES / name).iterdir() if path.is_file()}


def _example(name: str) -> dict[str, str]:
    require_choice("The example", name, EXAMPLE_NAMES)
    return _files_of("plain") | _files_of(name) if name == "table" else _files_of(name)  # it has the same workers


def _plain_study(folder: Path, domain: str) -> dict[str, str]:
    """Give the plain study's files. Our policies need slots, so in a tool domain its conditions are outside bots."""
    files = _files_of("plain")
    if domain == TRANSIT:
        return files
    if isinstance(load_domain(domain), SlotDomain):
        files[STUDY_FILE] = _with_noise(files[STUDY_FILE], TRAVEL_NOISE if domain == "travel" else TABLE_NOISE)
    else:
        files = {STUDY_FILE: _with_two_bots(files[STUDY_FILE])}
    is_installed = names_code(domain) and not Path(domain.rpartition(":")[0]).with_suffix(".py").is_file()
    where = domain if domain == "travel" or is_installed else _seen_from(folder, Path(domain)).as_posix()
    study = files[STUDY_FILE].replace("Plan a trip in New York", Study().title)
    return files | {STUDY_FILE: study.replace('"transit"', json.dumps(where, ensure_ascii=False), 1)}


def _with_noise(study: str, error_rate: float) -> str:
    return re.sub(r"(?<=error_rate = )[\d.]+", str(error_rate), study)


def _with_two_bots(study: str) -> str:
    """Put two outside bots in place of the plain study's conditions, and drop what only a slot domain has."""
    head = study[: study.index("[[conditions]]")]
    tail = study[study.index("# [[simulated_users]]") :]
    return re.sub(r"(?m)^(# )?(users|timetable|task_list) = .*\n", "", head) + TWO_BOTS + tail


def _seen_from(folder: Path, path: Path) -> Path:
    """Give the path from `folder`, so that the two can be moved together. On Windows, another drive has none."""
    folder, path = folder.resolve(), path.resolve()
    return Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path


def _require_room(folder: Path, files: Mapping[str, str]) -> None:
    """Refuse a folder that holds a study, or a different file under one of these names."""
    for name in [STUDY_FILE, *files]:
        path = folder / name
        is_ours = name != STUDY_FILE and path.is_file() and path.read_bytes() == files[name].encode()
        if os.path.lexists(path) and not is_ours:
            remedy = "Edit it" if name == STUDY_FILE else "Move it away"
            raise InputError(f"{path} already exists. {remedy}, or choose another folder.")
