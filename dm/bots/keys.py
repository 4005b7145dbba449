"""Keys: reading one from the environment, and keeping it out of all that a bot sends back."""

import os
import re
from collections.abc import Iterable
from typing import Any

from dm.errors import InputError
from dm.json_data import map_leaves

HIDDEN = "[key]"
SHORTEST = 6  # anything shorter is a placeholder for a local server, and would turn up in ordinary words
_NAMES_A_SECRET = re.compile(r"(?i)(?:^|_)(?:api_?key|key|token|secret|password)$")


def read_key(variable: str) -> str:
    """Read a bot's key from an environment variable."""
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} has a space or another character that no key has. Set it to the key alone.")
    return key


def keys_in_environment() -> list[str]:
    """List the values of variables that look like keys, any of which a researcher's own code may use."""
    return [os.environ[name].strip() for name in os.environ if _NAMES_A_SECRET.search(name)]


def without(keys: Iterable[str], data: Any) -> Any:
    """Copy JSON data with the keys hidden wherever its text has them."""
    secrets = sorted((key for key in keys if len(key) >= SHORTEST), key=len, reverse=True)
    if not secrets:
        return data
    secret = re.compile("|".join(map(re.escape, secrets)))

    def hide(value: Any) -> Any:
        return secret.sub(HIDDEN, value) if isinstance(value, str) else value

    return map_leaves(data, hide, hide)
