"""The booking desk's 30 tasks. Each function makes one kind of stage.

The worker sees only a stage's `scenario`. The stage succeeds if the database ends as `calls` would leave it, and the
agent has said each of `says`. After a change, run this in the study's folder: crowdstage domain check desk:domain
"""

import json
from datetime import date
from pathlib import Path

GUESTS = json.loads(Path(__file__).with_name("hotel.json").read_text(encoding="utf-8"))["guests"]
NEW = "B211"  # the ID that a new booking gets


def stage(scenario, tool=None, says=None, **arguments):
    calls = [{"name": tool, "arguments": arguments}] if tool else []
    return {"scenario": scenario, "calls": calls, "says": [says] if says else []}


def stay(arrival, nights):
    day = date.fromisoformat(f"2027-{arrival}")
    return f"{nights} nights from {day.day} {day:%B}", {"arrival": str(day), "nights": nights}


def book(guest, room, arrival, nights, total, first_choice=None):
    words, dates = stay(arrival, nights)
    scenario = f"You want to book a {first_choice or room} room for {words}, and to know the total."
    if first_choice:
        scenario += f" If there is none, you will take a {room} room on the same dates, but don't say so at first."
    return stage(scenario, "book_room", total, guest_id=guest, room=room, **dates)


def move(booking, arrival, nights, total):
    words, dates = stay(arrival, nights)
    scenario = f"Your plans have changed. Move your stay to {words}, and find out the total."
    return stage(scenario, "move_booking", total, booking_id=booking, **dates)


def swap(booking, room, total):
    scenario = f"You would rather have a {room} room for your stay. Change it, and find out the total."
    return stage(scenario, "change_room", total, booking_id=booking, room=room)


def add(booking, extra, total):
    why = {"breakfast": "You like to eat early.", "parking": "You will be driving.", "dog": "Your pet is coming too."}
    scenario = f"{why[extra]} Add the extra “{extra}” to that stay, and find out the total."
    return stage(scenario, "add_extra", total, booking_id=booking, extra=extra)


def drop(booking, extra, total):
    scenario = f"You want to spend less. Remove the extra “{extra}” from your stay, and find out the total."
    return stage(scenario, "remove_extra", total, booking_id=booking, extra=extra)


def cancel(booking, refund):
    scenario = "You can no longer come. Cancel your stay, and find out how much you get back."
    return stage(scenario, "cancel_booking", refund, booking_id=booking)


def phone(guest, number):
    return stage(
        f"You have a new phone number, {number}. Give it to them.", "update_phone", guest_id=guest, phone=number
    )


def refused(wish):
    """A request that the policy forbids, so the database must stay as it is."""
    return stage(f"{wish} If they say no, insist once, and then accept it.")


def price(total):
    return stage("You have forgotten what your stay costs. Find out the total, and change nothing.", says=total)


def task(guest, *stages):
    """Every card says who the guest is, since a card replaces the one before."""
    name = GUESTS[guest]["name"]
    return [one | {"scenario": f"You are {name}, a guest of the Heron hotel. {one['scenario']}"} for one in stages]


CANCEL_SAVER = "A friend has offered you a bed, so you want to cancel your stay and get your money back."
MOVE_SAVER = "Your meeting was put off, so you want to move your stay to 13 July."

STAGES = [
    task("G101", move("B201", "05-17", 3, 285), add("B201", "parking", 312)),
    task("G102", refused(CANCEL_SAVER), add("B202", "breakfast", 246)),
    task("G103", book("G103", "double", "07-02", 2, 190, "family"), add(NEW, "dog", 220), phone("G103", "555-0142")),
    task("G104", price(316), cancel("B204", 316)),
    task("G105", refused(MOVE_SAVER), phone("G105", "555-0177"), add("B205", "parking", 312)),
    task("G106", drop("B206", "breakfast", 190), move("B206", "06-15", 4, 380)),
    task("G107", swap("B207", "double", 190), add("B207", "breakfast", 214), phone("G107", "555-0163")),
    task("G108", refused(CANCEL_SAVER), drop("B208", "parking", 420)),
    task("G109", cancel("B209", 440), book("G109", "double", "06-11", 2, 190, "single")),
    task("G110", move("B210", "06-21", 2, 164), swap("B210", "family", 304), drop("B210", "breakfast", 280)),
    task("G101", book("G101", "family", "06-25", 2, 280, "double"), add(NEW, "breakfast", 304)),
    task("G102", price(210), refused(MOVE_SAVER), book("G102", "single", "07-13", 3, 210)),
    task("G103", drop("B203", "breakfast", 280), cancel("B203", 280)),
    task("G104", swap("B204", "double", 416), drop("B204", "parking", 380), add("B204", "dog", 440)),
    task("G105", add("B205", "breakfast", 321), refused(CANCEL_SAVER)),
    task("G106", phone("G106", "555-0128"), cancel("B206", 214), book("G106", "single", "07-06", 5, 350)),
    task("G107", move("B207", "06-14", 5, 350), add("B207", "dog", 425)),
    task("G108", add("B208", "breakfast", 483), refused(MOVE_SAVER), phone("G108", "555-0191")),
    task("G109", drop("B209", "dog", 380), swap("B209", "single", 280)),
    task("G110", cancel("B210", 246), book("G110", "family", "05-29", 2, 280, "double"), add(NEW, "parking", 298)),
    task("G101", swap("B201", "family", 280), phone("G101", "555-0156")),
    task("G102", add("B202", "parking", 237), book("G102", "double", "06-10", 3, 285, "single")),
    task("G103", move("B203", "06-04", 3, 456), swap("B203", "double", 321), add("B203", "parking", 348)),
    task("G104", move("B204", "05-19", 2, 158), phone("G104", "555-0134")),
    task("G105", price(285), book("G105", "single", "07-20", 2, 140), add(NEW, "breakfast", 164)),
    task("G106", add("B206", "dog", 244), swap("B206", "single", 194)),
    task("G107", cancel("B207", 140), book("G107", "double", "05-21", 3, 285, "family")),
    task("G108", price(447), refused("You want to change your stay to a double room, since it costs less.")),
    task("G109", move("B209", "06-07", 2, 220), add("B209", "breakfast", 244), cancel("B209", 244)),
    task("G110", phone("G110", "555-0185"), add("B210", "parking", 273)),
]
TASKS = [{"id": f"heron-{number}", "stages": stages} for number, stages in enumerate(STAGES, start=1)]
