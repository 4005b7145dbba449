"""Whatever is typed, the transit parsers give well-formed values from inside the text, and a reply can be worded."""

import re
from datetime import datetime

from hypothesis import example, given, settings
from hypothesis import strategies as st

from dm import Item, make_policy
from dm.domains.transit.clock import DAYS, TIME_SLOTS, moment
from dm.domains.transit.language.dates import find_dates
from dm.domains.transit.language.mentions import DETAILS
from dm.domains.transit.language.times import find_times
from dm.domains.transit.ontology import PLACE_SLOTS
from dm.domains.transit.places.towns import towns
from dm.domains.transit.timetable import VEHICLES
from dm.pipeline.acts import read_items
from dm.replies.marking import is_right
from dm.slots import ANY
from dm.words import sentence, tokenize
from simulator import Chat

TIME = re.compile(r"([01]\d|2[0-3]):[0-5]\d|\+\d{1,4}", re.ASCII)
OF_TIMES = (
    "at by in for on the of a an and half quarter past to am pm p.m. oclock noon midnight tonight morning hour hours h "
    "min m few couple from now march may dec day after tomorrow 1st 31st 0th twenty hundred one oh : . , "
    "\u0663 \uff18:\uff13\uff10 \u00b2 \u00bd \u0663rd"
)
OF_TRIPS = (
    "from to via not no yes and & near the one second bus train transfers how long weather time st av w 42nd broadway "
    "soho harlem brooklyn queens union sq boston texas ny narnia -> ? PLACE TIME \u0130 \u00df \ufb01 \u0301 \ud83d"
)
NUMBERS = st.from_regex(r"[0-9]{1,4}([:.][0-9]{1,2})?|\d{1,2}", fullmatch=True)
CLOCKS = st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1))
SYSTEM = (
    "hello() request(to) request(arrival_time) request(city) which_end(place=SoHo) offer(to=SoHo) offer(task=weather) "
    "disambiguate(to=Broadway) disambiguate(city=Texas) select(to=SoHo)&select(to=Harlem)"
)


def texts(words):
    """Any Unicode, and runs of the words that the parsers look for, with any Unicode among them."""
    piece = st.sampled_from(words.split())
    pieces = st.lists(
        st.tuples(st.one_of(piece, NUMBERS, st.text(max_size=3)) | piece, st.sampled_from([" ", " ", ""]))
    )
    return st.text() | pieces.map(lambda pairs: "".join(word + gap for word, gap in pairs))


def is_well_formed(city, slot, value):
    if slot in (*PLACE_SLOTS, "place", "city"):
        return city.slu.places.options(value) or (slot == "city" and (value == "here" or towns().options(value)))
    allowed = {"day": DAYS, "vehicle": (*VEHICLES, ANY), "task": ("connection", "weather", "time")}
    allowed |= {"transfers": "0123456789", "alternative": ("next", "previous", "first", "last", "2", "3", "4")}
    return TIME.fullmatch(value) if slot in TIME_SLOTS else value in allowed[slot]


@settings(max_examples=150)
@given(texts(f"{OF_TRIPS} {OF_TIMES}"), st.sampled_from(SYSTEM.split()), CLOCKS)
def test_the_slu(city, text, system, now):
    parsed = city.slu.understand(text, read_items(system), now)
    assert parsed
    for item, span, point in parsed:
        assert Item.read(str(item)) == item
        assert not item.value or is_well_formed(city, item.slot, item.value)
        assert span is None or 0 <= span[0] < span[1] <= len(text)
        assert point is None or (abs(point[0]) <= 90 and abs(point[1]) <= 180)


@settings(max_examples=150)
@given(texts(OF_TIMES), st.none() | CLOCKS, st.booleans())
@example("in 99.99 hours and a half 99", None, False)
def test_times_and_dates(text, now, expected):
    words = sentence(tokenize(text))
    times, dates = find_times(words, now, expected), find_dates(words, now)
    for found in (times, dates):
        edges = [0, *(edge for start, end, _ in found for edge in (start, end)), len(words)]
        assert edges == sorted(edges)
    assert all(TIME.fullmatch(value) and moment(value, "", now or datetime(2027, 1, 1)) for _, _, value in times)
    assert all(value in ("", *DAYS) for _, _, value in dates)
    assert all(is_right(text, "3", DETAILS[slot]) in (True, False) for slot in ("duration", "stops", "distance"))


@settings(max_examples=30)
@given(st.lists(texts(f"{OF_TRIPS} {OF_TIMES}"), max_size=3))
def test_a_conversation_goes_on(city, turns):
    chat = Chat(city, make_policy("tuned"))
    for text in ("from soho to harlem by subway", *turns):
        exchange = chat.say(text)
        assert exchange.reply
        assert not exchange.fault
