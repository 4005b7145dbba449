"""Secrets and tokens, which are stored only as hashes, and completion codes."""

import hashlib
import secrets
from typing import Literal

from analysis.log.database import Log

Kind = Literal["secret", "token", "browser"]  # a browser's name opens nothing

_CODE_LETTERS = "ACDEFHJKMNPRTUVWXY34679"  # none is easily taken for another


def completion_code() -> str:
    """Make a random code for a worker to hand in."""
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(10))


def remember(log: Log, visit: int, kind: Kind, credential: str) -> None:
    """Let a secret or a token open a visit."""
    log.execute("insert into credentials values (?, ?, ?)", [visit, kind, _hash(credential)])


def issue(log: Log, visit: int, kind: Kind) -> str:
    """Make a new secret or token that opens a visit."""
    remember(log, visit, kind, credential := secrets.token_urlsafe(24))
    return credential


def holders(log: Log, kind: Kind, credential: str) -> list[int]:
    """The IDs of the visits that a secret or a token opens."""
    found = log.execute("select visit from credentials where hash = ? and kind = ?", [_hash(credential), kind])
    return [visit for (visit,) in found]


def earned_by_drop_outs(log: Log, browser: str) -> int:
    """The cents that were earned by the visits that began in a browser and stopped early."""
    (earned,) = log.execute(
        "select coalesce(sum(earned), 0) from credentials join visits on visits.id = visit"
        " where hash = ? and kind = 'browser' and status in ('withdrawn', 'expired', 'returned')",
        [_hash(browser)],
    ).fetchone()
    return int(earned)


def _hash(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()
