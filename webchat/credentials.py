"""Secrets and tokens, which are stored only as hashes, and completion codes."""

import hashlib
import secrets
from typing import Literal

from analysis.log import Log
from dm.errors import InputError

Kind = Literal["secret", "token"]

_CODE_LETTERS = "ACDEFHJKMNPRTUVWXY34679"  # none is easily taken for another


def completion_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(10))


def remember(log: Log, worker: str, kind: Kind, credential: str) -> None:
    log.table("credentials").insert({"worker": worker, "kind": kind, "hash": _hash(credential)})


def issue(log: Log, worker: str, kind: Kind) -> str:
    remember(log, worker, kind, credential := secrets.token_urlsafe(24))
    return credential


def holders(log: Log, kind: Kind, credential: str) -> list[str]:
    return [
        row["worker"]
        for row in log.rows("select worker from credentials where hash = ? and kind = ?", _hash(credential), kind)
    ]


def reissue_secret(log: Log, batch: str, worker: str) -> str:
    """A further secret, for a worker who has lost their resume link."""
    with log.transaction():
        if not log.row("select 1 from workers where id = ? and batch = ?", worker, batch):
            raise InputError(f"Batch {batch!r} has no worker {worker!r}. See `crowdstage batch workers {batch}`.")
        return issue(log, worker, "secret")


def _hash(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()
