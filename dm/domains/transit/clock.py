"""Times and days as slot values (`HH:MM`, `+N`, `tomorrow`), and what they mean on the story's clock."""

from datetime import date, datetime, time, timedelta

from dm.slots import Query

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = ("today", "tomorrow", *WEEKDAYS)
TIME_SLOTS = ("departure_time", "arrival_time")
NOW = "+0"
JUST_PAST = timedelta(minutes=30)  # a time this recent means today's, not tomorrow's


def day_meant(day: str, today: date) -> date:
    """The date that a value of the `day` slot stands for."""
    ahead = (WEEKDAYS.index(day) - today.weekday()) % 7 if day in WEEKDAYS else DAYS.index(day)
    return today + timedelta(days=ahead)


def moment(value: str, day: str, now: datetime) -> datetime:
    """The moment that a time means. With no day, it is the next time that the clock shows it."""
    if value.startswith("+"):
        today = day_meant(day or "today", now.date())
        return datetime.combine(today, now.time()) + timedelta(minutes=int(value))
    clock = time.fromisoformat(value)
    if day:
        return datetime.combine(day_meant(day, now.date()), clock)
    today_at = datetime.combine(now.date(), clock)
    return today_at + timedelta(days=today_at < now - JUST_PAST)


def timing(query: Query, now: datetime) -> tuple[str, datetime]:
    """The time slot that a query is searched by, and its moment. An arrival time wins over a departure."""
    slot = "arrival_time" if "arrival_time" in query else "departure_time"
    return slot, moment(query.get(slot, NOW), query.get("day", ""), now)


def spoken(clock: time | datetime) -> str:
    """A time as people read it, such as "5:05 pm"."""
    return f"{(clock.hour - 1) % 12 + 1}:{clock.minute:02} {'am' if clock.hour < 12 else 'pm'}"
