"""The domains, by the names that studies and commands use. Each is imported only when it is asked for."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from dm.errors import InputError
from dm.slots import ActLevelDomain

if TYPE_CHECKING:
    from dm.slot_domain import SlotDomain

TRANSIT = "transit"
TRAVEL = Path(__file__).parent / "travel"


def load_domain(name: str | Path, folder: Path = Path(), **options: Any) -> "SlotDomain":
    """`transit`, `travel`, or the path of a domain's folder from `folder`. `options` are those of `load_city`."""
    options = {key: value for key, value in options.items() if value}
    if name == TRANSIT:
        from dm.domains.transit.city import load_city

        return load_city(**options)
    from dm.domains.table.domain import TableDomain

    if options:
        raise InputError(f"{next(iter(options))} is for the transit domain, not {name}. Leave one of the two out.")
    return TableDomain.load(TRAVEL if name == "travel" else folder / name)


def load_at_act_level(name: str, staged: bool) -> ActLevelDomain:
    """The domain at act level. A single task in transit is the thesis's experiment."""
    if name != TRANSIT:
        from dm.domains.table.domain import TableDomain
        from dm.domains.table.rows import TableRows

        domain = load_domain(name)
        assert isinstance(domain, TableDomain)
        return TableRows(domain.description, domain.data.columns, domain.users)
    from dm.domains.transit import trips

    return trips.new_york() if staged else trips.thesis()


def from_snapshot(snapshot: dict[str, Any]) -> ActLevelDomain:
    """The domain at act level, from what `SlotDomain.snapshot` gave."""
    if snapshot["kind"] == TRANSIT:
        from dm.domains.transit.trips import Trips

        return Trips({name: (lat, lon) for name, (lat, lon) in snapshot["places"].items()})
    from dm.domains.table.rows import TableRows

    return TableRows.from_snapshot(snapshot)
