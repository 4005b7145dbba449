"""The domains, by the names that studies and commands use. Each is imported only when it is asked for."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from dm.errors import InputError
from dm.slots import ActLevelDomain

if TYPE_CHECKING:
    from dm.domains.tools.domain import ToolDomain
    from dm.slot_domain import SlotDomain

AnyDomain: TypeAlias = "SlotDomain | ToolDomain"

TRANSIT = "transit"
TRAVEL = Path(__file__).parent / "travel"


def load_domain(name: str | Path, folder: Path = Path(), **options: Any) -> AnyDomain:
    """Load a domain by the name that a study gives it.

    Args:
        name: "transit", "travel", the path of a domain's folder, or "module:name" for a `ToolDomain`.
        folder: Where a path starts from.
        options: Those of `load_city`, for transit.

    Returns:
        The domain, ready for `simulator.Chat`.

    Example:
        domain = dm.load_domain("booking/desk:domain")
    """
    options = {key: value for key, value in options.items() if value}
    if name == TRANSIT:
        from dm.domains.transit.city import load_city

        return load_city(**options)
    if options:
        raise InputError(f"{next(iter(options))} is for the transit domain, not {name}. Leave one of the two out.")
    if (folder / name / "domain.py").is_file() and not (folder / name / "domain.toml").exists():
        name = f"{Path(name) / 'domain'}:domain"
    if names_code(name, folder):
        from dm.domains.tools.loading import load_tool_domain

        return load_tool_domain(str(name), folder)
    from dm.domains.table.domain import TableDomain

    return TableDomain.load(TRAVEL if name == "travel" else folder / name)


def load_slot_domain(name: str, **options: Any) -> "SlotDomain":
    """Load a domain for simulating or parsing, which need it to have slots."""
    from dm.slot_domain import with_slots

    return with_slots(load_domain(name, **options), "This command", "Try `crowdstage chat` or `crowdstage rehearse`.")


def names_code(name: str | Path, folder: Path = Path()) -> bool:
    """Whether a domain's name is of the form module:name."""
    return bool(re.fullmatch(r".+:\w+", str(name))) and not (folder / name).is_dir()


def load_at_act_level(name: str, staged: bool) -> ActLevelDomain:
    """The domain at act level. A single task in transit is the thesis's experiment."""
    if name != TRANSIT:
        from dm.domains.table.domain import TableDomain
        from dm.domains.table.rows import TableRows

        domain = load_slot_domain(name)
        assert isinstance(domain, TableDomain)
        return TableRows(domain.description, domain.data.columns, domain.users)
    from dm.domains.transit import trips

    return trips.new_york() if staged else trips.thesis()


def from_snapshot(snapshot: dict[str, Any]) -> ActLevelDomain:
    """The domain at act level, from what `SlotDomain.snapshot` gave."""
    if snapshot["kind"] == TRANSIT:
        from dm.domains.transit.trips import Trips

        return Trips({name: (lat, lon) for name, (lat, lon) in snapshot["places"].items()})
    if snapshot["kind"] == "tools":
        from dm.domains.tools.logged import from_tool_snapshot

        return from_tool_snapshot(snapshot)
    from dm.domains.table.rows import TableRows

    return TableRows.from_snapshot(snapshot)
