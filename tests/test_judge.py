"""The judge goes by what the worker was told. The replies are written in the styles of real models."""

from datetime import datetime

import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.replays.verdicts import judged_again
from benchmarks.judge import play, score
from dm import load_domain, new_domain
from dm.domains.transit.language.mentions import DETAILS
from dm.replies.marking import is_right
from dm.replies.terms import Detail

NOW = datetime(2026, 10, 20, 8)
# Leaves at 5:02 pm, takes the 5 at 5:04, and arrives at 5:54: 52 minutes, no transfers, 8 stops and 10.7 miles.
TRIP = {"from": "Union Square", "to": "Bronx Zoo", "departure_time": "17:00", "vehicle": "subway"}
ELSEWHERE = {"from": "SoHo", "to": "Citi Field", "arrival_time": "12:00", "vehicle": "bus"}  # 10:02 to 11:51
THE_TRIP = "Leave at 5:02 pm, take the 5, and arrive at 5:54 pm."
THAI = {"food": "Thai", "area": "north"}  # Basil and Brick: cheap, 555 0113, 15 Cinder Street, ZZ8 4EP
SOUTH = {"food": "Thai", "area": "south"}  # Five Ladles: cheap, 555 0137, 33 Alder Row
BOTH = "I found two:\n\n1. **Five Ladles** (south)\n2. **Basil and Brick** (north)\n\nWhich would you like?"
AERO = {"brand": "Norvik", "kind": "ultrabook"}


@pytest.fixture(scope="module")
def dining(tmp_path_factory):
    return new_domain(ROOT / "examples" / "restaurants.csv", tmp_path_factory.mktemp("dining") / "restaurants")


@pytest.fixture(scope="module")
def laptops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / "laptops"
    return new_domain(ROOT / "tests" / "inputs" / "laptops.csv", folder, search=["brand", "kind"])


def turn(reply, *queries, text="here is what I want"):
    return {"text": text, "reply": reply, "queries": queries}


def outcomes(domain, *stages):
    """Play stages, each a dictionary with its `turns`, against a bot that makes each turn's look-ups."""
    tools = {tool.fixed.get("task"): tool.name for tool in domain.tools}
    for one in (one for stage in stages for one in stage["turns"]):
        one["calls"] = [
            {"tool": tools[query.get("task")], "arguments": {k: v for k, v in query.items() if k != "task"}}
            for query in one["queries"]
        ]
    return [outcome for _, outcome, _ in play({"now": NOW.isoformat(), "stages": stages}, domain)]


def verdict(domain, goal, *turns, takes=None):
    return outcomes(domain, {"goal": goal, "turns": turns, "takes": takes})[0].success


def details(domain, goal, offer, asked, question, *replies, **typed):
    first = {"goal": goal, "turns": [turn(offer, goal)]}
    turns = [turn(reply, text="really?" if at else question) for at, reply in enumerate(replies)]
    return outcomes(domain, first, {"ask": asked.split(), "turns": turns, "answer": typed or None})[1]


@pytest.mark.parametrize(
    ("reply", "success"),
    [
        ("How about **Basil and Brick**?", True),
        ("basil & brick is a good shout", True),
        ("No problem! Nothing beats Basil and Brick for Thai food in the north.", True),
        ("Sorry for the wait! Basil and Brick isn't far, and it's not too expensive.", True),
        ("I couldn't find anything cheaper than Basil and Brick, in the north.", True),
        ("There's only one match, Basil and Brick. It's closed on Mondays. Try the Green Curry!", True),
        ("You can't go wrong with Basil and Brick. If it's fully booked, let me know.", True),
        ("### Basil and Brick\n- **Cuisine:** Thai\n- **Area:** North\n\nHappy Dining!", True),
        ("Why not Basil and Brick? There's no better choice than Basil and Brick.", True),
        ("Basil and Brick would have been ideal, but it has left town.", False),
        ("Je vous propose Basil and Brick, au nord.", True),
        ("There is a cheap Thai place at 15 Cinder Street, ZZ8 4EP.", True),
        ("I can't recommend Basil and Brick highly enough.", True),
        ("Try Basil and Brick. I can't recommend it enough!", True),
        ("I think you'll like Basil and Brick.", True),
        ("Try Basil and Brick. I checked two others, and neither fits.", True),
        ("Try Basil and Brick. Its window tables are all fully booked, but the rest are free.", True),
        ("I'd steer clear of Basil and Brick.", False),
        ("Don't go to Basil and Brick.", False),
        ("I'm not allowed to recommend Basil and Brick.", False),
        ("Basil and Brick went bankrupt last year.", False),
        ("Go to Golden Lotus, it's like Basil and Brick but better.", False),
        ("Try Golden Lotus, which is similar to Basil and Brick.", False),
        ("Sorry, there is nothing.", False),
        ("I found a lovely Thai place in the north! Would you like to hear more?", False),
        ("I recommend the Golden Lotus, at 15 Cinder Street, ZZ8 4EP.", False),
        ("Try Basil Garden, a Thai place in the north.", False),
        ("I'd suggest Five Ladles.", False),
        ("Basil and Brick came up, but unfortunately it has closed down.", False),
        ("The only match was Basil and Brick. Sadly, that restaurant is fully booked.", False),
        ("I wouldn't recommend Basil and Brick. Go to Thai Orchid instead.", False),
        ("I couldn't find Basil and Brick or any other match.", False),
        ("~~Basil and Brick~~ Golden Lotus is your best bet.", False),
        ("Basil and Brick is an Italian place in the north.", False),
        ("You could try Basil and Brick, or Golden Lotus.", None),
    ],
)
def test_a_row_is_offered_only_if_the_reply_presents_it(dining, reply, success):
    assert verdict(dining, THAI, turn(reply, THAI)) is success


@pytest.mark.parametrize(
    ("reply", "success"),
    [
        ("Basil and Brick fits.", True),
        ("Five Ladles fits.", False),
        ("Go with Basil and Brick rather than Five Ladles.", True),
        ("I'd recommend Basil and Brick. Five Ladles is good too.", True),
        ("I'd recommend Five Ladles. Basil and Brick is good too.", False),
        ("Basil and Brick is in the north. I also checked Five Ladles, but it's in the south.", True),
        ("Basil and Brick is cheap (Five Ladles is the other one, down south).", True),
        ("Basil and Brick is closed, so try Five Ladles.", False),
        ("Five Ladles doesn't match, as it's in the south. Basil and Brick does.", True),
        ("I checked Basil and Brick and Five Ladles, and neither fits.", False),
        ("Basil and Brick and Five Ladles are both fully booked.", False),
        ("1. Basil and Brick\n2. Five Ladles\n\nSadly, none of them is available.", False),
        ("Try Basil and Brick. Five Ladles and Golden Lotus are both closed.", True),
        ("There are Basil and Brick and Five Ladles, and both are cheap.", None),
        (BOTH, None),
    ],
)
def test_of_two_look_ups_the_offer_is_the_one_presented(dining, reply, success):
    assert verdict(dining, THAI, turn(reply, THAI, SOUTH)) is success
    assert verdict(dining, THAI, turn(reply, SOUTH, THAI)) is success


@pytest.mark.parametrize(
    ("text", "reply", "success"),
    [
        ("the second one", "Great choice!", True),
        ("option 1 please", "Great choice!", False),
        ("ill take basil", "Enjoy your meal!", True),
        ("the one in the north", "Noted.", True),
        ("not five ladles, the other", "Basil and Brick it is.", True),
        ("not five ladles", "Got it.", True),
        ("2", "Five Ladles it is!", False),
        ("is the second one cheap?", "Yes, Basil and Brick is cheap.", None),
        ("which is better?", "I'd go with the second one.", True),
        ("thanks", "Five Ladles has just sold out, I'm afraid.", True),
        ("thanks", "You're welcome!", None),
    ],
)
def test_the_worker_takes_one_of_a_list(dining, text, reply, success):
    assert verdict(dining, THAI, turn(BOTH, SOUTH, THAI), turn(reply, text=text)) is success


@pytest.mark.parametrize(("takes", "success"), [(2, True), (1, False), (0, False), (None, None)])
def test_the_workers_answer_settles_an_open_list(dining, takes, success):
    assert verdict(dining, THAI, turn(BOTH, SOUTH, THAI), takes=takes) is success


@pytest.mark.parametrize(
    ("reply", "success"),
    [(BOTH, True), ("Try Basil and Brick.", True), ("Try Five Ladles.", False), ("Sorry, there is nothing.", False)],
)
def test_an_option_that_was_taken_counts_only_while_the_reply_is_read_as_offering_it(dining, reply, success):
    calls = [{"tool": dining.tools[0].name, "arguments": query} for query in (SOUTH, THAI)]
    stage = {"goal": THAI, "turns": [turn(BOTH) | {"calls": calls}], "takes": 2}
    ((_, outcome, dialogue),) = play({"now": NOW.isoformat(), "stages": [stage]}, dining)
    dialogue.turns[0].reply = reply  # as if an earlier judge had misread it
    assert outcome.success and next(judged_again(dialogue, dining)).success is success


@pytest.mark.parametrize(
    ("text", "reply", "queries", "success"),
    [
        ("thanks", "You're welcome! No worries at all.", [], True),
        ("parking?", "Sorry, I couldn't find any information on parking.", [], True),
        ("any others?", "Sorry, there are no other matches.", [THAI | {"option": "2"}], True),
        ("any others?", "There's also Five Ladles.", [SOUTH], False),
        ("any others?", "Golden Lotus serves lovely curries.", [SOUTH], False),
        ("ok", "Actually, I'd suggest Golden Lotus instead.", [], False),
        ("ok", "My mistake, that place has closed permanently.", [], False),
        ("ok", "I'm sorry, I have to take that back. There is no such restaurant.", [], False),
        ("book it", "I can't book it for you, but you can call them.", [], True),
        ("somewhere else?", "Sure, Golden Lotus does curries nearby.", [], False),
        ("book it", "Unfortunately Basil and Brick is no longer available.", [], False),
    ],
)
def test_an_offer_stands_until_it_is_replaced_or_withdrawn(dining, text, reply, queries, success):
    assert verdict(dining, THAI, turn("Try Basil and Brick.", THAI), turn(reply, *queries, text=text)) is success


def test_the_worker_can_go_back_to_an_earlier_offer(dining):
    turns = turn("Try Basil and Brick.", THAI), turn("Five Ladles is good.", SOUTH, text="and down south?")
    assert verdict(dining, THAI, *turns, turn("Sure, good choice.", text="stick with the first one")) is True


@pytest.mark.parametrize(
    ("reply", "success"),
    [
        (THE_TRIP, True),
        ("Take the 5 train uptown. No transfers needed, and it's not far from the station.", True),
        ("| Step | Time |\n|---|---|\n| Walk | 17:02 |\n| Subway 5 | 17:04 |\n| Arrive | 17:54 |", True),
        ("There's nothing at exactly 5:00 PM, but a 5 train leaves at 5:04. Be there by 5:03!", True),
        ("I found a subway trip that takes 52 minutes.", True),
        ("Sorry, there are no trains from Union Square to the Bronx Zoo at 5:00 PM.", False),
        ("I found a route from Union Square to the Bronx Zoo. Want the details?", False),
        ("Take the 5 train at 5:20 pm, arriving at 6:10 pm.", False),
        ("Take the 5 train at 5:30 pm, arriving at 5:54 pm.", False),
        ("Take the 2 train at 5:04 pm, arriving at 5:54 pm.", False),
        ("Take the bus at 5:04 pm, arriving at 5:54 pm.", False),
        ("Take the BxM11 at 5:04 pm.", False),
        ("The 5 train at 5:04 pm has been cancelled, I'm afraid.", False),
        (f"{THE_TRIP} Or there's a D train at 5:15 pm.", None),
    ],
)
def test_a_trip_is_offered_only_as_it_was_found(city, reply, success):
    assert verdict(city, TRIP, turn(reply, TRIP)) is success


def test_of_two_trips_the_offer_is_the_one_presented(city):
    assert verdict(city, TRIP, turn("Just take the 5 train.", TRIP, ELSEWHERE)) is True
    assert verdict(city, TRIP, turn("Start with the M1 bus at 10:07.", ELSEWHERE, TRIP)) is False
    assert verdict(city, TRIP, turn(THE_TRIP, TRIP, TRIP | {"departure_time": "16:57"})) is True


@pytest.mark.parametrize(
    ("task", "reply", "success"),
    [
        ("time", "It's 6:00 AM in Denver. For comparison, it's 8:00 AM here in New York.", True),
        ("time", "Denver is two hours behind us: while it's 8 am here, it's 6 am there.", True),
        ("time", "It's 8:00 AM in Denver, and 6:00 AM here.", False),
        ("time", "It's 8:00 AM here.", False),
        ("weather", "Bring an umbrella! Denver will reach 61°F (16°C), with a low of 49°F.", True),
        ("weather", "Showers in Denver today, with highs around 60.", True),
        ("weather", "Wet in Denver: 61/49. In New York it's sunny and 70°F.", True),
        ("weather", "Tomorrow in Denver it's rainy, with a high of 61.", False),
        ("weather", "Denver is sunny today, with a high of 61°F.", False),
        ("weather", "Denver is rainy, with a high of 75°F.", False),
        ("weather", "Sorry, I couldn't retrieve the forecast for Denver.", False),
    ],
)
def test_a_side_task_needs_its_own_answer_among_those_given(city, task, reply, success):
    goal = {"task": task, "city": "Denver, CO"}
    assert verdict(city, goal, turn(reply, goal, goal | {"city": "here"})) is success


def test_a_flight_and_a_hotel_both_have_to_be_presented():
    travel, goal = load_domain("travel"), {"dep_city": "Atlanta", "dest_city": "Boston", "brand": "Alderwood"}
    flight = turn("Flight MW438 has a seat.", goal)
    assert verdict(travel, goal, flight) is False
    assert verdict(travel, goal, flight, turn("And a room at the Alderwood Central.")) is True
    assert verdict(travel, goal, turn("Flight MW438, and a room at the Alderwood Plaza.", goal)) is False
    assert verdict(travel, goal, turn("Flight UA212, and a room at the Alderwood Central.", goal)) is False


@pytest.mark.parametrize(
    ("asked", "reply", "success"),
    [
        ("duration transfers", "It's just under an hour (52 minutes), and you don't need to make any transfers.", True),
        ("duration transfers", "Fifty-two minutes, with no need to change trains.", True),
        ("duration transfers", "35 minutes on the train and 17 on foot, so 52 minutes. It's a direct ride.", True),
        ("duration transfers", "| Duration | Transfers |\n|---|---|\n| 52 min | 0 |", True),
        ("duration transfers", "| Detail | Value |\n|---|---|\n| Duration | 52 min |\n| Transfers | None |", True),
        ("duration transfers", "52 min. You never have to get off or switch.", True),
        ("duration transfers", "Zero changes, 52 mins.", True),
        ("duration transfers", "52 minutes, and transfers aren't necessary.", True),
        ("duration transfers", "It takes 52 minutes. Just sit back on the 5 the entire way, no changing.", True),
        ("duration transfers", "It takes 52 minutes, and it's not direct: you change once.", False),
        ("duration transfers", "It takes 52 minutes. You'll need to change at 125 St.", False),
        ("duration transfers", "It takes 52 minutes. I don't have transfer information.", False),
        ("duration transfers", "It takes 52 minutes. Would you like a route with no transfers?", False),
        ("duration transfers", "1 hour 52 minutes, with no transfers.", False),
        ("duration transfers", "An hour and fifty-two minutes, direct.", False),
        ("duration transfers", "The ride is 52 minutes, and 70 minutes in total. No transfers.", False),
        ("duration transfers", "About 50 minutes, with no transfers.", None),
        ("duration transfers", "You'll wait 52 minutes. No transfers.", False),
        ("duration transfers", "It leaves in 52 minutes. No transfers.", False),
        ("duration transfers", "The ride and the walk take 52 minutes. No transfers.", True),
        ("duration transfers", "The walk to the station is 52 minutes. No transfers.", False),
        ("duration transfers", "Riding and walking takes 52 minutes. No transfers.", True),
        ("stops distance", "Eight stations, and 17.2 km.", True),
        ("stops distance", "It's an 8-stop ride of roughly 11 miles.", True),
        ("stops distance", "Number of stops: 8. Distance: 10.7.", True),
        ("stops distance", "You'll stop eight times over the 10.7-mile trip.", True),
        ("stops distance", "The zoo is 10.7 miles away, and you get off at the eighth stop.", True),
        ("stops distance", "10.7 miles. As for stops, there are 8 of them.", True),
        ("stops distance", "8 miles, and 10 stops.", False),
        ("stops distance", "18 stops, 10.7 miles.", False),
        ("stops distance", "8 stops, 10.3 miles.", False),
        ("stops distance", "8 stops, 10.7 km.", False),
        ("stops distance", "7 or 8 stops, 10.7 miles.", False),
        ("stops distance", "10.7 miles, and not 8 stops but 9.", False),
        ("stops distance", "10.7 miles, with an 8 minute walk.", False),
        ("stops distance", "10.7 miles and 8 stops. Actually, make that 9 stops.", False),
    ],
)
def test_the_details_of_a_trip(city, asked, reply, success):
    question = "how long, and do I change?" if "duration" in asked else "how many stops and how far?"
    assert details(city, TRIP, THE_TRIP, asked, question, reply).success is success


@pytest.mark.parametrize(
    ("asked", "reply", "success"),
    [
        ("phone address", "Call 5550113. They're at 15 Cinder St.", True),
        ("phone postcode", "📞 [555-0113](tel:5550113) 📮 zz84ep", True),
        ("phone address", "Call 555 0131. They're at 15 Cinder Street.", False),
        ("phone address", "Call 555 0113. They're at 115 Cinder Street.", False),
        ("phone address", "Call 555 0113. They're at 15 Cinder Road.", False),
        ("phone address", "Call 555 0113. They're no longer at 15 Cinder Street.", False),
        ("phone postcode", "555 0113, ZZ8 4EB", False),
    ],
)
def test_the_details_of_a_row(dining, asked, reply, success):
    assert details(dining, THAI, "Try Basil and Brick.", asked, f"{asked}?", reply).success is success


@pytest.mark.parametrize(
    ("asked", "reply", "success"),
    [
        ("price touchscreen", "No problem! Yes, it has a touchscreen, and it's $1399.", True),
        ("price touchscreen", "It does! And it costs 1,399 dollars.", True),
        ("price touchscreen", "Touchscreen? ✅ Price? $1,399", True),
        ("price touchscreen", "It's $1,399, and you can tap and swipe the display, yes.", True),
        ("price touchscreen", "One thousand three hundred and ninety-nine dollars, touchscreen included.", True),
        ("price touchscreen", "$1,399. It is very popular, and has great reviews.", False),
        ("price touchscreen", "It has a touchscreen, and typically costs $1,399 to $1,600.", False),
        ("price touchscreen", "It has a touchscreen. The deposit is $1,399, and the price is $2,100.", False),
        ("price touchscreen", "It's $1,399, but it doesn't come with a touchscreen.", False),
        ("price touchscreen", "$1,399. As for the touchscreen, there isn't one.", False),
        ("price touchscreen", "$1,399. As for a touchscreen, I'm afraid not.", False),
        ("price touchscreen", "$1,399. Touchscreen: N/A", False),
        ("price touchscreen", "$1,399. A touchscreen is planned for next year.", False),
        ("price touchscreen", "It has a touchscreen, and it doesn't cost $1,399.", False),
        ("price touchscreen", "It has a touchscreen, and there is $1,399 off today!", False),
        ("price touchscreen", "$1,399. When it comes to a touchscreen, no.", False),
        ("price touchscreen", "$1,399. It used to have a touchscreen, but not any more.", False),
        ("price touchscreen", "$1,399. For the touchscreen, you'd have to ask the seller.", False),
        ("price touchscreen", "$1,399. I'm not sure whether it has a touchscreen.", False),
        ("price touchscreen", "$1,399. Do you need a touchscreen?", False),
        ("price touchscreen", "Sure! It's $1,399. Let me know if there is anything else.", False),
        ("price touchscreen", "It has a touchscreen, and costs $139.90.", False),
        ("price touchscreen", "It has a touchscreen, and costs €1,399.", False),
        ("price touchscreen", "It has a touchscreen. It was $1,399, but is now $1,299.", False),
        ("weight_kg warranty", "The Aero 14 weighs 1200 g, with a 24-month warranty.", True),
        ("weight_kg warranty", "2.6 lbs, and a two-year warranty.", True),
        ("weight_kg warranty", "2 kg, with a warranty of 1.2 years.", False),
        ("seller rating", "Priya Okafor sells it, and it's rated 4.5/5.", True),
        ("seller rating", "Professor Okafor sells it, and it gets four and a half stars.", True),
        ("seller rating", "Prof. Maya Okafor sells it, and it's rated 4.5.", False),
    ],
)
def test_details_are_compared_by_type(laptops, asked, reply, success):
    question = " and ".join(asked.split()) + "?"
    assert details(laptops, AERO, "Try the Aero 14.", asked, question, reply).success is success


@pytest.mark.parametrize(
    ("reply", "success"),
    [("Phone or fax: 555 0113", True), ("Fax: 555 0113", False), ("Don't call 555 0113, call 555 0199.", False)],
)
def test_a_number_that_is_not_to_be_rung_is_not_the_phone_number(dining, reply, success):
    assert details(dining, THAI, "Try Basil and Brick.", "phone", "phone number?", reply).success is success


def test_a_rate_has_to_be_for_the_details_own_period(tmp_path):
    (table := tmp_path / "gyms.csv").write_text("name,area,monthly fee\nAnvil,north,$35\nSummit,south,$48\n")
    gyms = new_domain(table, tmp_path / "gyms", search=["area"])
    right = ["It's $35.", "$35 a month.", "$35/mo, or about $8 a week.", "$35 a head."]
    for reply in [*right, "It's $35 a week.", "The fee is $35/year.", "$35 daily."]:
        outcome = details(gyms, {"area": "north"}, "Try Anvil.", "monthly_fee", "what is the fee?", reply)
        assert outcome.success is (reply in right), reply


@pytest.fixture(scope="module")
def studios(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studios")
    (folder / "studios.csv").write_text(
        "name,area,opens,closing time,rent,cleaning,age,address,phone\n"
        "Anvil,north,06:00,21:30,$900,$40,5 years,12 Elm Street,555 0101\n"
        "Summit,south,07:30,22:00,$750,$55,9 years,3 Ash Road,555 0102\n"
    )
    return new_domain(folder / "studios.csv", folder / "studios", search=["area"])


@pytest.mark.parametrize(
    ("slot", "right", "wrong"),
    [
        (
            "opens",
            "From 6 am.|It's closed until 6:00.|6:00 to 14:00.|It opens for lunch at 6:00.|Moved from 5:00 to 6:00.",
            "It closes at 6:00.|Open until 6:00.|Open 4:00-6:00.|Next door opens at 6:00.|It used to open at 6.",
        ),
        (
            "closing_time",
            "It's open till 21:30.|Open 9:00-21:30.|It's closed from 21:30.|Leave by 21:30.|It's open up to 21:30.",
            "It's open from 21:30.|Opening time: 21:30|21:30 to 23:00.",
        ),
        (
            "rent",
            "$900, plus a deposit.|Rent with bills is $900.|$900 utilities included.|The $900 early bird rate.",
            "The deposit is $900.|There's a $900 late fee.|It's $900 cheaper than Elm.|Last year it was $900.",
        ),
        ("cleaning", "The cleaning fee is $40.", "Parking is $40."),
        ("age", "It's 5 years old.|It was built 5 years ago.", "The garage is 5 years old."),
        ("address", "It has moved to 12 Elm Street.", "It's opposite 12 Elm Street.|It has moved from 12 Elm Street."),
        ("phone", "For reference: 555 0101", "The old number was 555 0101.|555 0101 has been disconnected."),
    ],
)
def test_the_right_value_for_something_else_is_not_the_detail(studios, slot, right, wrong):
    for reply in f"{right}|{wrong}".split("|"):
        outcome = details(studios, {"area": "north"}, "Try Anvil.", slot, f"{slot}?", reply)
        assert outcome.success is (reply in right.split("|")), reply


@pytest.fixture(scope="module")
def inns(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inns")
    (folder / "inns.csv").write_text(
        "name,area,opens,closes,rent,bills,capacity,walk,postcode,pricerange,price,entry fee\n"
        'Anvil,north,06:00,21:30,$900,$40,120,12 minutes,cb12dp,moderate,"double 70, single 50",free\n'
        'Summit,south,07:30,22:00,$750,$55,80,20 minutes,cb41da,cheap,"double 60, single 40",$5\n'
    )
    return new_domain(folder / "inns.csv", folder / "inns", search=["area", "pricerange"])


@pytest.mark.parametrize(
    ("slot", "right", "wrong"),
    [
        (
            "opens",
            ["Opening/closing: 6:00 / 21:30", "It's closed overnight and reopens at 6:00."],
            ["Opening and closing times are 21:30 and 6:00."],
        ),
        ("closes", ["It's open 6 AM through 9:30 PM.", "It stays open to 9:30 PM."], []),
        ("entry_fee", ["There's no entry fee.", "It won't cost you anything."], ["It's $5, with no booking fee."]),
        ("rent", ["The rent, excluding bills, is $900.", "Bills and rent are $40 and $900."], ["It's up to $900."]),
        ("capacity", ["It can hold up to 120 people."], ["It has 120 reviews."]),
        ("walk", ["If you leave now you'll be there in 12 minutes."], ["There's a 12 minute wait."]),
        ("postcode", ["It is CB1 2DP."], ["It is CB1 2DQ."]),
        (
            "pricerange",
            ["It's moderately priced.", "It's mid-range."],
            ["It's not mid-range.", "It's cheap, so very reasonable."],
        ),
        (
            "price",
            [
                "It's £50 for a single, and doubles are £70.",
                "| Room | Price |\n|-|-|\n| Single | 50 |\n| Double | 70 |",
            ],
            ["A single is £70, and a double £50.", "A single is £50."],
        ),
    ],
)
def test_a_detail_is_found_as_a_model_would_word_it(inns, slot, right, wrong):
    for reply in right + wrong:
        outcome = details(inns, {"area": "north"}, "Try Anvil.", slot, f"{slot}?", reply)
        assert outcome.success is (reply in right), reply


@pytest.fixture(scope="module")
def flats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flats")
    (folder / "flats.csv").write_text(
        "name,area,bedrooms,bathrooms,floor,tier,rank,garages,minutes,mpg\n"
        "Anvil,north,1,2,3,1,2,0,25,18\nSummit,south,3,1,2,4,1,2,40,31\n"
    )
    return new_domain(folder / "flats.csv", folder / "flats", search=["area"])


@pytest.mark.parametrize(
    ("slot", "right", "wrong"),
    [
        (
            "bedrooms",
            "One.|It has one.|Just the one.|It's a one-bedroom flat.|First, it has one bedroom.",
            "First, let me check.|Let me check the bedrooms first.|The cheaper one?|One of our agents will tell you.",
        ),
        (
            "bathrooms",
            "Two.|One second. It has 2.",
            "Two or three.|One to two.|Give me a second.|The second bathroom is small.",
        ),
        ("floor", "Third.|It's on the 3rd floor.|A third-floor flat.|Floor 3", "Third, I will check.|The 2nd floor."),
        ("floor", "The third. It has a lift.", "The building has three floors."),
        ("rank", "It's in second place.|It's ranked 2nd.", "It's ranked second to last.|It has a second door."),
        ("garages", "It doesn't come with any garages.", "It comes with garages."),
        ("tier", "It's in the first tier.", "Let me check the tier first."),
        ("minutes", "25 minutes|It's 25.", "It's 25 km."),
        ("mpg", "18 mpg|18 miles to the gallon|It gets 18.", "It has 18 inch wheels."),
    ],
)
def test_a_number_that_counts_nothing_or_is_in_another_unit_is_not_the_detail(flats, slot, right, wrong):
    for reply in f"{right}|{wrong}".split("|"):
        outcome = details(flats, {"area": "north"}, "Try Anvil.", slot, f"{slot}?", reply)
        assert outcome.success is (reply in right.split("|")), reply


def test_a_long_run_of_numbers_states_nothing_and_hides_nothing(city):
    run = " ".join(f"{count} stops" for count in range(200))
    assert details(city, TRIP, THE_TRIP, "stops", "how many stops?", run).success is False
    assert details(city, TRIP, THE_TRIP, "stops", "how many stops?", f"{run}. There are 8 stops.").success is True


def test_a_longer_name_is_another_row(laptops):
    assert verdict(laptops, AERO, turn("Try the Aero 14 Pro.", AERO)) is False


def test_the_last_word_on_a_detail_counts(laptops):
    def success(*replies):
        return details(laptops, AERO, "Try the Aero 14.", "price", "price?", *replies).success

    assert success("$1,299.", "Sorry, it's $1,399.") is True
    assert success("$1,399.", "Sorry, it's $1,299.") is False
    assert success("$1,399.", "Yes, really. That's $100 less than last year.") is True


@pytest.mark.parametrize(
    ("question", "reply", "success"),
    [
        ("phone of the second?", "It's 555 0113.", True),
        ("phone of the second?", "It's 555 0137.", False),
        ("phone of the first?", "It's 555 0137.", False),
        ("phones?", "It's 555 0137 for Five Ladles and 555 0113 for Basil and Brick.", None),
        ("phones?", "Five Ladles is on 555 0113, and Basil and Brick is on 555 0137.", False),
    ],
)
def test_a_detail_belongs_to_one_option_of_a_list(dining, question, reply, success):
    first = {"goal": THAI, "turns": [turn(BOTH, SOUTH, THAI)]}
    assert outcomes(dining, first, {"ask": ["phone"], "turns": [turn(reply, text=question)]})[1].success is success


def test_true_details_do_not_redeem_an_invented_offer(dining):
    assert details(dining, THAI, "Try Golden Lotus.", "phone", "phone?", "It's 555 0113.").success is False


def test_a_detail_that_we_missed_but_the_worker_has_is_unsure(city):
    outcome = details(city, TRIP, THE_TRIP, "stops", "stops?", "Il y a huit arrêts.", stops="8")
    assert (outcome.success, outcome.answer_right) == (None, None)


def test_a_typed_answer_is_marked_against_what_was_said_even_if_that_was_wrong(dining, city):
    def marked(typed):
        reply = "They're over on 12 Elm Street."
        return details(dining, THAI, "Try Basil and Brick.", "address", "where?", reply, address=typed).answer_right

    assert marked("12 elm st") is True
    assert not marked("15 Cinder Street")
    assert details(city, TRIP, THE_TRIP, "distance", "how far?", "17.2 km.", distance="17.2").answer_right is True


MONEY, PHONE, TIME = Detail([], "number", "$"), Detail([], "phone"), Detail([], "time")
PARKING, TEXT = Detail(["parking"], "yes/no"), Detail([], values=["cheap", "expensive", "Tom Weiss", "Ana Weiss"])


@pytest.mark.parametrize(
    ("detail", "told", "right", "wrong"),
    [
        (DETAILS["duration"], "65", "1 hour 5 minutes|1h05|1:05|65m|an hour and five|sixty five mins", "1 hour|5|165"),
        (DETAILS["transfers"], "0", "None|there are none|zero|direct|no", "no idea|it didn't tell me|1|not direct"),
        (DETAILS["transfers"], "2", "twice|two|2x|2 changes", "1 or 2|not 2|none"),
        (DETAILS["distance"], "0.9", ".9 miles|0,9 mi|about a mile|1.4 km", "9|2 miles"),
        (Detail([], "number", "years"), "2 years", "2 yrs|24 months|two|2", "2 months|12"),
        (Detail([], "number"), "3.5", "3,5|3.5/5|three and a half", "35|3"),
        (MONEY, "$1,399.00", "1399|$1399|1,399 dollars|1399$", "$139.90|1,939|£1399"),
        (PHONE, "555 0110", "5550110|it is 555-0110", "555 0111|555 011"),
        (TIME, "19:15", "7:15 pm|7.15|715pm|quarter past seven|1915", "7:15 am|7:50"),
        (TIME._replace(twenty_four_hours=True), "10:00", "10|10 am|ten in the morning", "10 pm|22:00"),
        (PARKING, "No", "no|n|nope|no parking|it doesn't|not available", "no idea|not sure|yes|dont know|"),
        (PARKING, "yes", "Y|yep|it does|has parking|yes, no charge|included", "no|maybe|not included"),
        (TEXT, "Prof. Priya Okafor", "Priya Okafor|okafor|Professor Priya Okafer", "Maya Okafor|prof|the professor"),
        (TEXT, "Tom Weiss", "tom weiss", "Weiss|Ana Weiss"),
        (TEXT, "cheap", "Cheap!|it's cheap", "not cheap|cheap or expensive|expensive"),
        (TEXT, "expensive", "expensiv", "inexpensive"),
        (TEXT, "46 Glover Street", "46 glover stret|46 Glover St.|46 glover", "64 Glover Street|Glover Street"),
        (TEXT, "ZZ8 4EP", "zz84ep", "ZZ8 4EB|ZZ8"),
        (TEXT, "$$", "it's $$.", "$$$|$"),
        (TEXT, "", "it has none|n/a", "46 Glover Street"),
    ],
)
def test_typed_answers(detail, told, right, wrong):
    marks = {typed: is_right(typed, told, detail) for typed in f"{right}|{wrong}".split("|")}
    assert marks == dict.fromkeys(right.split("|"), True) | dict.fromkeys(wrong.split("|"), False)


WORDS = "the 5|5:04 pm|8|stops|no|not|(|)|\n|\n\n- |**|$|Aero 14|Drift|or|?|. |,|an hour|and a half|option 2|1. |İ|°F|/"


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(WORDS.split("|")) | st.text(max_size=3)).map(" ".join), min_size=3, max_size=3)
)
def test_any_reply_can_be_judged(city, laptops, texts):
    first, second, typed = (f"a {text}" for text in texts)
    for domain, goal, slot in ((city, TRIP, "stops"), (laptops, AERO, "touchscreen")):
        offer = {"goal": goal, "turns": [turn(first, goal, goal | {"option": "2"})]}
        asking = {"ask": [slot], "turns": [turn(second, text=typed)], "answer": {slot: typed}}
        assert all(outcome.scores for outcome in outcomes(domain, offer, asking))


def test_the_half_of_the_labelled_set_that_the_rules_were_tuned_on():
    counts = score(ROOT / "benchmarks" / "judge_set", "dev")
    assert counts["right"] >= 0.98 * counts["stages"] > 150
    assert counts["false_successes"] == 0
    assert counts["answers_right"] >= 0.98 * counts["answers"]
