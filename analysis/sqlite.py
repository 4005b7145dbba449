"""sqlite-utils, without pandas. It imports that only to know one column type, at a cost of 0.4 s and 50 MB."""

import sys

_is_hidden = sys.modules.setdefault("pandas", None) is None  # type: ignore[arg-type]

from sqlite_utils import Database, Migrations  # noqa: E402

if _is_hidden:
    del sys.modules["pandas"]

__all__ = ["Database", "Migrations"]
