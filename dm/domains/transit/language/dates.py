"""Calendar dates as people write them: March 13th, the 9th of this month, the day after tomorrow."""

import re
from datetime import date, datetime, timedelta

from dm.domains.transit.clock import DAYS, WEEKDAYS
from dm.domains.transit.language.times import TimeMention

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_NTH = "(?:st|nd|rd|th)"
_SIGN = re.compile(r"\d|after tomorrow")  # every date has one
_DATE = re.compile(
    rf"""(?<![^ ])(?:
        (?:the\ )?(?P<after_tomorrow>day\ after\ tomorrow)
      | (?:the\ )?(?P<month_first>{_MONTH})\ (?:the\ )?(?P<day_second>\d\d?){_NTH}?(?!\ [ap]\ ?m\b)
      | (?:the\ )?(?P<day_first>\d\d?){_NTH}?\ (?:of\ )?(?:(?P<month_second>{_MONTH})(?!\ i\b)|(?:this|the)\ month)
      | (?:(?<=on\ )|(?<=for\ ))the\ (?P<day_alone>\d\d?){_NTH}
        (?=$|\ ,|\ (?:and\ i|at|from|to|in|for|by|around|please)\b)
    )(?![^ ])""",
    re.VERBOSE,
)


def may_hold_a_date(sentence: str) -> bool:
    """A quick test that passes every sentence with a date in it."""
    return bool(_SIGN.search(sentence))


def find_dates(sentence: str, now: datetime | None) -> list[TimeMention]:
    """Each date, as a value of the `day` slot. One that is not in the coming week has an empty value."""
    return [TimeMention(*match.span(), _day(match, now.date()) if now else "") for match in _DATE.finditer(sentence)]


def _day(match: re.Match[str], today: date) -> str:
    month = (match["month_first"] or match["month_second"] or "")[:3]
    number = int(match["day_second"] or match["day_first"] or match["day_alone"] or 0)
    for ahead in range(7):
        day = today + timedelta(days=ahead)
        if ahead == 2 if match["after_tomorrow"] else day.day == number and month in ("", _MONTHS[day.month - 1]):
            return DAYS[ahead] if ahead < 2 else WEEKDAYS[day.weekday()]
    return ""
