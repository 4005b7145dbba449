"""The way in from any platform, and the way back: a link with the worker's ID, a code, and a return URL."""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from analysis.log.batches import Batch, prolific_study
from analysis.log.database import Log
from analysis.log.visits import (
    Visit,
)
from dm.errors import InputError

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
ID_PARAMETERS = ("worker", "PROLIFIC_PID", "participantId", "user_id")
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={}"

_BLANK = re.compile(r"\{([\w.-]+)\}")
_UNFILLED = re.compile(r"\{.*\}|%\w+%|\[.*\]|\$\{.*\}")  # a platform's placeholder, still in the link


def link_to(log: Log, batch: str) -> str:
    """The workers' link to a batch.

    Args:
        log: The study's log.
        batch: The batch's name.

    Returns:
        The link, at the address where the study was last served.

    Example:
        link_to(batches.log, "main") + "?worker=ann"
    """
    return f"{log.setting('address') or DEFAULT_ADDRESS}/task/{batch}"


def worker_in(parameters: Mapping[str, str], batch: Batch) -> str | None:
    """The ID in a link: None if it has no place for one, and empty if the worker has to be asked."""
    names = [batch["id_parameter"] or "worker", *ID_PARAMETERS]
    given = [parameters[name].strip() for name in names if name in parameters]
    is_expected = given or batch["id_parameter"]
    return next((value for value in given if value and not _UNFILLED.fullmatch(value)), "" if is_expected else None)


def check_address(option: str, url: str) -> None:
    """Refuse an option's value unless it is a whole web address."""
    if not re.fullmatch(r"https?://[^\s/?#{}\[\]]+([/?#]\S*)?", url) or not urlsplit(url).hostname:
        raise InputError(f"{option} is {url!r}. Give a whole address with no spaces, beginning with https://.")


def is_private_in_transit(url: str) -> bool:
    """Whether what is sent to this address is encrypted, or stays on this machine."""
    return url.startswith("https://") or urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def blanks_in(return_url: str | None) -> list[str]:
    """The names of the {placeholders} in a return URL."""
    return _BLANK.findall(return_url or "")


def way_back(log: Log, batch: Batch, visit: Visit) -> tuple[str, str | None]:
    """The code that a worker leaves with, and where they take it. A return URL gives full credit, so needs `done`."""
    is_done = visit["status"] == "done"
    if study := prolific_study(log, batch["name"]):
        code = study["finished_code" if is_done else "stopped_code"]
        return code, PROLIFIC_RETURN.format(code)
    values = json.loads(visit["parameters"]) | {"worker": visit["worker"], "code": visit["code"]}
    values[batch["id_parameter"]] = visit["worker"]
    if not (is_done and batch["return_url"]):
        return visit["code"], None
    return visit["code"], _BLANK.sub(lambda blank: quote(values.get(blank[1], ""), safe=""), batch["return_url"])


def way_back_with_no_place(log: Log, batch: str) -> str | None:
    """Where a participant from Prolific goes if the batch has no place for them."""
    study = prolific_study(log, batch)
    return PROLIFIC_RETURN.format(study["no_place_code"]) if study else None
