"""A hotel's booking desk, as a tool domain. The hotel and its guests are invented.

A tool is a function whose first parameter is this dialogue's own copy of the database. The agent sees its name, its
docstring and its other parameters. To talk to an agent, run this in the study's folder:

crowdstage chat --domain desk:domain --policy python --function desk_bot:reply
"""

import json
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Literal

from desk_tasks import TASKS
from pydantic import Field

import dm

HERE = Path(__file__).parent
TODAY = date(2027, 5, 3)

Room = Literal["single", "double", "family"]
Extra = Literal["breakfast", "parking", "dog"]
Nights = Annotated[int, Field(ge=1, le=14)]


def find_guest(db, name: str):
    """Find a guest by their full name. Gives their ID, their phone number and their bookings."""
    for guest_id, guest in db["guests"].items():
        if guest["name"].casefold() == name.strip().casefold():
            theirs = [get_booking(db, key) for key, booking in db["bookings"].items() if booking["guest"] == guest_id]
            return {"guest_id": guest_id, **guest, "bookings": theirs}
    raise dm.ToolError(f"We have no guest called {name}.")


def get_booking(db, booking_id: str):
    """Give a booking, with its total price."""
    if not (booking := db["bookings"].get(booking_id)):
        raise dm.ToolError(f"There is no booking {booking_id}.")
    nightly = db["rooms"][booking["room"]]["price"] + sum(db["extras"][extra] for extra in booking["extras"])
    return {"booking_id": booking_id, **booking, "total": nightly * booking["nights"]}


def list_rooms(db):
    """Give each kind of room, with its price for a night and how many it sleeps."""
    return {name: {"price": room["price"], "sleeps": room["sleeps"]} for name, room in db["rooms"].items()}


def list_extras(db):
    """Give each extra, with its price for a night."""
    return db["extras"]


def check_availability(db, arrival: date, nights: Nights):
    """List the kinds of room that are free for a stay, each with its total price."""
    if arrival < TODAY:
        raise dm.ToolError(f"{arrival} is in the past.")
    days = {str(arrival + timedelta(night)) for night in range(nights)}
    return {name: room["price"] * nights for name, room in db["rooms"].items() if days.isdisjoint(room["sold_out"])}


def book_room(db, guest_id: str, room: Room, arrival: date, nights: Nights):
    """Book a room at the flexible rate."""
    if guest_id not in db["guests"]:
        raise dm.ToolError(f"There is no guest {guest_id}.")
    _require_free(db, room, arrival, nights)
    booking_id = f"B{201 + len(db['bookings'])}"
    stay = {"guest": guest_id, "room": room, "arrival": str(arrival), "nights": nights}
    db["bookings"][booking_id] = stay | {"rate": "flexible", "extras": [], "status": "confirmed"}
    return get_booking(db, booking_id)


def move_booking(db, booking_id: str, arrival: date, nights: Nights):
    """Give a booking another day of arrival, or another length."""
    booking = _standing(db, booking_id)
    _require_free(db, booking["room"], arrival, nights)
    booking.update(arrival=str(arrival), nights=nights)
    return get_booking(db, booking_id)


def change_room(db, booking_id: str, room: Room):
    """Give a booking another kind of room."""
    booking = _standing(db, booking_id)
    _require_free(db, room, date.fromisoformat(booking["arrival"]), booking["nights"])
    booking["room"] = room
    return get_booking(db, booking_id)


def cancel_booking(db, booking_id: str):
    """Cancel a booking, and refund its total."""
    _standing(db, booking_id)["status"] = "cancelled"
    return {"booking_id": booking_id, "refund": get_booking(db, booking_id)["total"]}


def add_extra(db, booking_id: str, extra: Extra):
    """Add an extra to every night of a booking."""
    booking = _standing(db, booking_id)
    booking["extras"] = sorted({*booking["extras"], extra})  # so that the order of the calls does not matter
    return get_booking(db, booking_id)


def remove_extra(db, booking_id: str, extra: Extra):
    """Take an extra off a booking."""
    if extra not in (extras := _standing(db, booking_id)["extras"]):
        raise dm.ToolError(f"Booking {booking_id} has no {extra}.")
    extras.remove(extra)
    return get_booking(db, booking_id)


def update_phone(db, guest_id: str, phone: str):
    """Change a guest's phone number."""
    digits = "".join(filter(str.isdigit, phone))  # so that the way it is written does not matter
    if guest_id not in db["guests"] or len(digits) != 7:
        raise dm.ToolError("Give a guest's ID, and a number of seven digits.")
    db["guests"][guest_id]["phone"] = f"{digits[:3]}-{digits[3:]}"
    return db["guests"][guest_id]


def _standing(db, booking_id):
    if get_booking(db, booking_id)["status"] != "confirmed":
        raise dm.ToolError(f"Booking {booking_id} has been cancelled.")
    return db["bookings"][booking_id]


def _require_free(db, room, arrival, nights):
    if room not in check_availability(db, arrival, nights):
        raise dm.ToolError(f"No {room} room is free for those nights.")


domain = dm.ToolDomain(
    database=json.loads((HERE / "hotel.json").read_text(encoding="utf-8")),
    tools=[
        *(find_guest, get_booking, list_rooms, list_extras, check_availability),
        *(book_room, move_booking, change_room, cancel_booking, add_extra, remove_extra, update_phone),
    ],
    instructions=(HERE / "policy.md").read_text(encoding="utf-8"),
    greeting="Good morning, this is the Heron hotel. How can I help?",
    tasks=TASKS,
    now=f"{TODAY}T10:00",
)
