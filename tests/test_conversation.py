from datetime import datetime

import pytest
from conftest import run, state_of

from dm import Item, Manager, make_policy
from dm.domains.transit.ontology import thesis_ontology, trip_ontology
from dm.pipeline.acts import Hypothesis
from dm.pipeline.belief import Belief
from dm.pipeline.trackers import TRACKERS
from dm.saved_state import save_state
from simulator import Chat


@pytest.fixture(params=["handcrafted", "tuned", "gpsarsa"])
def chat(request, city):
    return Chat(city, make_policy(request.param))


def query(chat):
    return state_of(chat).offer.query


def test_a_trip_is_asked_for_in_pieces_and_then_asked_about(chat):
    assert chat.say("I'd like to go to Yankee Stadium").acts[-1] == Item("request", "from")
    assert "subway" in chat.say("union square").reply
    facts = state_of(chat).offer.facts
    reply = chat.say("how long does it take and how far is it?").reply
    assert f"{facts['duration']} minutes" in reply
    assert f"{facts['distance']} miles" in reply


def test_a_changed_goal_replaces_the_old_trip(chat):
    chat.say("from SoHo to Harlem by subway, arriving by 10 am")
    reply = chat.say("now from Bronx Zoo to Yankee Stadium by bus at 5 pm").reply
    assert query(chat) == {"from": "Bronx Zoo", "to": "Yankee Stadium", "vehicle": "bus", "departure_time": "17:00"}
    assert "Harlem" not in reply


def test_thanks_goodbye_and_nonsense_leave_the_trip_standing(chat):
    chat.say("from SoHo to Harlem")
    offer = state_of(chat).offer
    for text in ["thanks!", "bye", "asdf qwer", "will it rain in Astoria?", "", "help", "no"]:
        assert chat.say(text).reply
        assert state_of(chat).offer == offer
    chat.say("start over")
    assert state_of(chat).offer is None


def test_an_ambiguous_place_gets_a_question_and_an_unknown_one_an_apology(chat):
    assert "Which do you mean" in chat.say("from Fulton Street to Harlem").reply
    chat.say("Brooklyn")
    assert query(chat)["from"] == "Fulton St (G)"
    assert "don't know that destination" in chat.say("actually, to Narnia").reply


def test_the_next_trip_is_later_and_a_missing_one_is_admitted(chat):
    chat.say("from SoHo to Harlem")
    first = state_of(chat).offer.record["departure"]
    chat.say("what about the next one")
    assert state_of(chat).offer.record["departure"] > first
    assert "can't find a connection" in chat.say("by ferry").reply
    assert state_of(chat).offer is None


def test_noise_follows_the_seed(city):
    def heard(seed):
        return Chat(city, make_policy("handcrafted"), 0.3, seed).say("from SoHo to Harlem by bus").nbest

    assert heard(1) == heard(1) != heard(2)


def test_chat_command():
    result = run("chat", input="from SoHo to Harlem\nhow many transfers?\n")
    assert "You arrive at" in result.stdout
    assert "transfer" in result.stdout.splitlines()[-1]
    assert "not for travel" in result.stderr


def update(belief, ontology, system, *scored):
    TRACKERS["thesis"](
        belief, [Hypothesis(Item.read(item), score) for item, score in scored], [Item.read(system)], ontology
    )
    return belief.slots["to"]


def test_the_tracker_follows_the_thesis():
    belief, ontology = Belief(), thesis_ontology("AB")
    assert update(belief, ontology, "hello", ("inform(to=A)", 0.5), ("inform(to=B)", 0.2)) == {"A": 0.5, "B": 0.1}
    assert update(belief, ontology, "implconfirm(to=A)", ("affirm", 0.9)) == {"A": 0.5, "B": 0.1}
    assert update(belief, ontology, "confirm(to=A)", ("negate", 0.8)) == pytest.approx({"A": 0.1, "B": 0.18})
    assert update(belief, ontology, "confirm(to=B)", ("affirm", 0.5)) == pytest.approx({"A": 0.05, "B": 0.59})


def test_a_faintly_heard_change_of_mind_still_beats_the_offered_value():
    belief = Belief({"to": {"A": 1.0}}, settled={"to": "A"})
    assert update(belief, trip_ontology("AB"), "offer(to=A)", ("inform(to=B)", 0.3)) == {"B": 0.3}


def test_a_limit_on_transfers_is_kept_if_it_can_be_and_never_blocks_a_trip(chat):
    assert "with no transfers" in chat.say("from Union Square to Yankee Stadium, no transfers").reply
    assert "so few transfers" in chat.say("from Wave Hill to Staten Island Zoo").reply


def test_a_trip_that_has_already_left_is_not_offered(chat):
    reply = chat.say("from Coney Island to the Bronx Zoo, arriving in 10 minutes").reply
    assert "can't find a connection" in reply
    assert state_of(chat).offer is None
    chat.say("then I'll arrive in 3 hours")
    assert datetime.fromisoformat(state_of(chat).offer.record["departure"]) >= state_of(chat).now


def test_an_alternative_that_misses_the_time_no_longer_claims_it(chat):
    chat.say("from Union Square to Yankee Stadium arriving by 5 pm")
    assert "arriving by 5:00 pm" in chat.say("an earlier one").reply
    assert "arriving by" not in chat.say("the last one").reply
    assert query(chat)["departure_time"] > "23:00"
    chat.say("I need to arrive by 5 pm")
    assert query(chat)["arrival_time"] == "17:00"


@pytest.mark.parametrize(
    "text",
    [
        "which train do I take",
        "is it by bus?",
        "how far is Union Square from Yankee Stadium?",
        "how many stops away is Yankee Stadium?",
    ],
)
def test_a_question_about_the_trip_leaves_it_alone(chat, text):
    chat.say("from Union Square to Yankee Stadium")
    offer = state_of(chat).offer
    assert [item.act for item in chat.say(text).acts if item.act != "negate"] == ["inform"]
    assert state_of(chat).offer == offer


def test_an_unsure_place_in_a_question_is_checked_before_it_replaces_the_trip(chat):
    chat.say("from Union Square to Yankee Stadium")
    manager, state = Manager(chat.domain, chat.harness.system.policy), state_of(chat)
    heard = [Hypothesis(Item("request", "stops"), 0.9), Hypothesis(Item("inform", "to", "Citi Field"), 0.5)]
    assert [item[:2] for item in manager.respond(state, heard, None).acts] == [("inform", "stops"), ("confirm", "to")]
    chat.dialogue.state = save_state(state)
    assert query(chat)["to"] == "Yankee Stadium"
    chat.say("yes")
    assert query(chat)["to"] == "Citi Field"


@pytest.mark.parametrize(
    ("turns", "change"),
    [
        (["no", "the destination", "Citi Field"], {"to": "Citi Field"}),
        (["no", "the time", "6 pm"], {"arrival_time": "18:00"}),
        (["no", "6 pm"], {"arrival_time": "18:00"}),
        (["how long is it?", "make it 6 pm"], {"arrival_time": "18:00"}),
        (["the start is wrong", "SoHo"], {"from": "SoHo"}),
        (["no subway please", "bus"], {"vehicle": "bus"}),
        (["no bus"], {"vehicle": "bus"}),
        (["by ferry", "yes"], {"vehicle": "any"}),
        (["by ferry", "no", "the vehicle", "any"], {"vehicle": "any"}),
    ],
)
def test_a_trip_can_be_repaired(chat, turns, change):
    chat.say("from Union Square to Yankee Stadium by subway, arriving by 5 pm")
    before = query(chat)
    for text in turns:
        chat.say(text)
    assert query(chat) == before | change


def test_a_question_about_an_unknown_place_says_which_trip_it_answers_for(chat):
    chat.say("from SoHo to Harlem")
    assert [item.act for item in chat.say("how long to Narnia?").acts] == ["unknown_in_question", "inform"]
    assert query(chat)["to"] == "Harlem"


def test_a_trip_goes_through_a_place_until_that_is_taken_back(chat):
    assert "via Astoria" in chat.say("from Union Square to Yankee Stadium via Astoria").reply
    assert "Astoria" in [leg["to"] for leg in state_of(chat).offer.record["legs"]]
    chat.say("not via Astoria")
    assert "via" not in query(chat)
    direct = state_of(chat).offer.record
    chat.say("through Grand Central")
    assert (query(chat)["via"], state_of(chat).offer.record) == ("Grand Central Terminal", direct)
    chat.say("to Coney Island")
    assert "via" not in query(chat)
    assert "Which do you mean" in chat.say("via 23 St").reply
    assert "to Coney Island" in chat.say("never mind").reply


def test_a_value_that_the_user_checks_gets_a_yes_or_a_no(chat):
    chat.say("from Union Square to Yankee Stadium")
    offer = state_of(chat).offer
    assert chat.say("is it a subway?").reply.startswith("Yes. You take the")
    assert chat.say("does it go to Citi Field?").reply == "No. The trip ends at Yankee Stadium."
    assert state_of(chat).offer == offer
