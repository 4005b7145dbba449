"""The domains, by the names that studies and commands use. Each is imported only when it is asked for."""

from pathlib import Path
from typing import Any

from dm.domain import Domain, Service, Sketch
from dm.errors import InputError

TRANSIT = "transit"
TRAVEL = Path(__file__).parent / "travel"


def load_domain(name: str | Path, folder: Path = Path(), **options: Any) -> Service:
    """`transit`, `travel`, or the path of a domain's folder from `folder`. `options` are those of `load_city`."""
    options = {key: value for key, value in options.items() if value}
    if name == TRANSIT:
        from dm.domains.transit.city import load_city

        return load_city(**options)
    from dm.domains.table.catalogue import Catalogue

    if options:
        raise InputError(f"{next(iter(options))} is for the transit domain, not {name}. Leave one of the two out.")
    return Catalogue.load(TRAVEL if name == "travel" else folder / name)


def load_sketch(name: str, staged: bool) -> Domain:
    """The domain at act level. A single task in transit is the thesis's experiment."""
    if name != TRANSIT:
        return _at_act_level(load_domain(name))
    from dm.domains.transit import trips

    return trips.new_york() if staged else trips.thesis()


def from_sketch(sketch: dict[str, Any]) -> Domain:
    """The domain at act level, from what `Service.sketch` gave."""
    if sketch["kind"] == TRANSIT:
        from dm.domains.transit.trips import Trips

        return Trips({name: (lat, lon) for name, (lat, lon) in sketch["places"].items()})
    from dm.domains.table.catalogue import Catalogue

    return _at_act_level(Catalogue.from_sketch(sketch))


def _at_act_level(service: Service) -> Domain:
    return Sketch(service.ontology, service.data, service.users)
