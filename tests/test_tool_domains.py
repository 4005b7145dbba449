"""Writing a tool domain: its mistakes, `domain check`, the starter, the example, the facts and the noise."""

import itertools
import re
import time
from pathlib import Path

import pytest
from conftest import run, run_json

import dm
import simulator
from dm.domains.tools.facts import says
from dm.system import System
from simulator.dialogue.loop import end_stage, start
from simulator.tasks.sources import task_source

BOOKING = Path(__file__).parents[1] / "webchat" / "examples" / "tools"
STAGE = {"scenario": "Switch the lamp on.", "calls": [{"name": "switch", "arguments": {"to": "on"}}]}
BOTH_SPELLINGS = [("cancelled", "canceled"), ("colour", "color"), ("authorised", "authorized")]


def switch(db, to: str):
    """Switch the lamp."""
    db["lamp"] = to


def lamp(**changes):
    usual = {"database": {"lamp": "off"}, "tools": [switch], "tasks": [{"id": "t1", "stages": [STAGE]}]}
    return dm.ToolDomain(**usual | changes)


@pytest.mark.parametrize(
    ("fact", "reply", "is_said"),
    [
        *(("36", reply, True) for reply in ("It is $36.00.", "**$36**", "36, I think", "thirty-six", "-$36", "36 USD")),
        *(("36", reply, False) for reply in ("360", "136", "36.5", "0.36", "1,036", "36,000", "seat 36B", "HAT036")),
        *(("2", reply, True) for reply in ("2.", "Bags:\n\n1. Free: 2", "| Bags |\n|---|\n| 2 |", "```\n2\n```")),
        *(("2", reply, False) for reply in ("1. Cancel\n2. Change", "~~2~~ 3", "[here](/faq/2)", "room A-2")),
        *(("36", f"It is {code}.", False) for code in ("12-36-99", "36/99", "36:15", "10.0.36.1", "ord-36", "id_36")),
        *(
            ("36", f"Call {phone}.", False)
            for phone in ("555-0136", "01 23 36 45 67", "+49 30 36 9912", "(36) 555 1100")
        ),
        *(
            ("36", reply, True)
            for reply in ("327 36 1786", "a 36-month plan", "$36/month", "36/100", "2: $36", "36 Kč")
        ),
        *(("36", reply, True) for reply in ("合計は36円です", "３６，９９", "총 36개", "المجموع ٣٦ ريال", "ราคา36บาท")),  # noqa: RUF001
        ("$36", "Your reference is 12-36-99.", False),
        ("12-36-99", "It is 12-36-99.", True),
        ("12-36-99", "It is 12-36-99-01.", False),
        *((end, "It takes 5-7 business days.", True) for end in "57"),
        ("36", "Use code 99-36 today.", False),
        *(("2", reply, True) for reply in ("2x latte", "Latte x2", "On May 1 and 2 bags")),
        ("1234", "Your card xxxx-1234", True),
        *(("2027-05-03", days, True) for days in ("May 1-3, 2027", "3-5 May", "vom 3. bis 5. Mai 2027")),
        *(("2027-05-03", days, False) for days in ("May 3-5, 2026", "May 1 and 3 bags", "May 1-3 pm")),
        ("non-refundable", "It is nonrefundable.", True),
        ("4.5", "rated 4.5/5", True),
        *(("42.5", reply, True) for reply in ("Das macht 42,5 Euro.", "42,50 €", "\u0664\u0662\u066b\u0665")),
        *(("1234.5", reply, True) for reply in ("1.234,50 €", "Soit 1 234,50 €.", "CHF 1'234.50", "1234,5")),
        *(("1234", reply, True) for reply in ("Son 1.234 euros.", "Cela fait 1 234 euros.", "共1,234元")),
        ("1234", "It weighs 1.234 kg.", False),
        ("1.234", "Es wiegt 1,234 kg.", True),
        ("1200", "1 200 €", True),
        ("1.2", "Es sind 1.200 €", False),
        ("1.234", "It costs $1,234.", False),
        ("36", "Das macht 36.000 Euro.", False),
        ("234", "Cela fait 1 234 euros.", False),
        ("0.125", "0,125", True),
        ("36000", "3万6000円", True),
        ("123456", "₹1,23,456", True),
        ("10", "Děkuji, ten výrobek máme.", False),
        *(("16:30", reply, True) for reply in ("um 16.30 Uhr", "départ à 16h30", "午後4時半です", "오후 4시 30분")),
        *(("16:00", reply, False) for reply in ("You have 16 bags.", "午前4時")),
        *(
            ("2027-05-03", f"OK: {day}", True)
            for day in ("3. Mai 2027", "3 de mayo de 2027", "2027年5月3日", "3. 5. 2027")
        ),
        *(("3", f"OK: {day}", False) for day in ("3. Mai", "3 мая", "5月3日")),
        ("2027-05-03", "le 3 mars 2027", False),
        *((fact, "ANNULE a ISTANBUL, HAUPTSTRASSE", True) for fact in ("annulé", "İstanbul", "Hauptstraße")),
        ("sí", "si quieres", False),
        ("कम", "कमी है", False),
        ("東京", "JR東京駅", True),
        ("1", "You have one bag.", True),
        *(("1", reply, True) for reply in ("You have one.", "Just the one.", "I can give the child one free bag.")),
        *(("1", reply, False) for reply in ("Which one do you want?", "The blue one is gone.", "One moment, please.")),
        *(("1", reply, False) for reply in ("One of our agents will call.", "A one-way trip", "Step 1: pay")),
        *(("1", reply, False) for reply in ("First, your ID.", "Your first name?", "I must check first.", "1st class")),
        *(("2", reply, False) for reply in ("Wait a second.", "Second, your email.", "It is a two-way ticket.")),
        *(("3", reply, False) for reply in ("A third-party fee", "a third of the price", "See you on May 3rd")),
        *(("3", reply, True) for reply in ("on the 3rd floor", "a third-floor room", "You are third in the queue.")),
        *(
            ("3", reply, True)
            for reply in ("It is ranked 3rd.", "You're now third.", "the third caller", "It is:\n\n3.")
        ),
        *(("3", reply, False) for reply in ("the three-digit code", "its last 3 digits", "It's in the top 3.")),
        *(("1", reply, False) for reply in ("One quick question", "our number one priority", "Give me one minute.")),
        ("2", "This may take a minute or two.", False),
        *(("36", reply, True) for reply in ("You are 36th.", "the thirty-sixth")),
        ("36", "Use the code 36THX.", False),
        *((one, other, True) for pair in BOTH_SPELLINGS for one, other in (pair, pair[::-1])),
        *((fact, reply, False) for fact, reply in (("refilled", "refiled"), ("four", "for"), ("prize", "prise"))),
        ("1207.3", "\u20ac1\u202f207.30", True),
        *(("QX-77", reply, True) for reply in ("QX\u201177", "QX\\-77", "_QX-77_")),
        ("refundable", "It is non-refundable.", False),
        ("23553", "You save $23,553.", True),
        ("1000000", "$1,000,000", True),
        ("42.5", "$42.50", True),
        ("4", "on May 4", False),
        ("746342064230", "Track it as 746342064230.", True),
        ("746342064230", "Track it as 7463420642301.", False),
        ("20 hours", "a battery life of 20 hours", True),
        ("16:00", "at 4 pm", True),
        ("2027-05-03", "on 3 May 2027", True),
        ("gift card", "your Gift\nCard", True),
        ("full", "successfully", False),
        ("B211", "booking B2110", False),
        ("no", "I cannot", False),
        ("Jos\u00e9", "for Jose\u0301.", True),
        ("ren", "Ren\u00e9e", False),
        ("\u6771\u4eac", "\u660e\u65e5\u6771\u4eac\u3078", True),
    ],
)
def test_a_fact_is_said_however_it_is_written(fact, reply, is_said):
    assert says(reply, fact) == is_said


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"database": {"rooms": {1: "free"}}}, "not JSON at rooms"),
        ({"database": {"lamp": object()}}, "cannot be kept as JSON"),
        ({"tools": [switch, switch]}, "more than one tool called 'switch'"),
        ({"tools": switch}, "tools must be a list"),
        ({"tools": [(switch, "a lamp")]}, "a pair of one and its schema"),
        ({"tasks": []}, "tasks cannot be"),
        ({"tasks": 2 * [{"id": 1, "stages": [STAGE]}]}, "more than one task called '1'"),
        ({"tasks": [{"id": "t", "stages": [{"scenario": "Hi", "say": ["1"]}]}]}, "Did you mean 'says'"),
        ({"tasks": [{"id": "t", "stages": [{"scenario": "Hi", "says": "42"}]}]}, "says cannot be '42'"),
        ({"tasks": [{"id": "t", "stages": [{"scenario": " "}]}]}, "scenario cannot be"),
        ({"now": "soon"}, "now cannot be 'soon'"),
    ],
)
def test_a_mistake_in_a_domain_is_named(mistake, message):
    with pytest.raises(dm.InputError, match=re.escape(message)):
        lamp(**mistake)


def test_the_check_names_failing_calls_unrepeatable_tools_and_tasks_that_need_nothing(monkeypatch):
    monkeypatch.setattr("dm.domains.tools.checking.TICK", 0)
    numbers = itertools.count()

    def ticket(db):
        """Take a ticket."""
        db["ticket"] = next(numbers)

    stages = {
        "good": STAGE,
        "typo": {"scenario": "Dim it.", "calls": [{"name": "swich"}], "says": ["dimmed"]},
        "queue": {"scenario": "Queue.", "calls": [{"name": "ticket"}]},
        "idle": {"scenario": "Switch it off.", "calls": [{"name": "switch", "arguments": {"to": "off"}}]},
    }
    tasks = [{"id": name, "stages": [stage]} for name, stage in stages.items()]
    flaws = list(lamp(tools=[switch, ticket], tasks=tasks).check())
    assert [(flaw.where, flaw.is_fault) for flaw in flaws] == [
        ("task typo, stage 1", True),
        ("tool ticket", True),
        ("1 of 4 tasks (25%)", False),
    ]
    assert "Did you mean 'switch'?" in flaws[0].problem and flaws[2].problem.endswith(": idle.")
    (broken,) = lamp(judge=lambda stage: stage.end["bulb"]).check()
    assert broken.is_fault and "KeyError" in broken.problem


def test_a_hung_tool_in_a_tasks_calls_is_a_fault_of_the_check(monkeypatch):
    monkeypatch.setattr("dm.domains.tools.domain.REVIEW_SECONDS", 0.05)
    (flaw,) = lamp(tools=[(lambda db, to: time.sleep(0.3), {"name": "switch"})]).check()
    assert flaw.is_fault and "task t1" in flaw.problem


def test_a_broken_tool_shows_its_line_and_no_key(monkeypatch):
    def fetch(db):
        raise OSError("No such key: sk-secret-123")

    monkeypatch.setenv("SHOP_API_KEY", "sk-secret-123")
    toolbox = lamp(tools=[fetch]).toolbox(None, [])
    toolbox.call("fetch", {})
    assert re.search(r"OSError at line \d+ of test_tool_domains.py: 'No such key: \[key\]'", toolbox.fault)


def test_the_starter_passes_its_check_and_its_own_study(tmp_path, monkeypatch):
    monkeypatch.setattr("dm.domains.tools.checking.TICK", 0)
    assert run("domain", "new", "--tools", tmp_path).exit_code == 0
    assert run("domain", "check", tmp_path).output == "Faults: 0. Warnings: 0.\n"
    assert run("rehearse", tmp_path, "--workers", 1, "--tasks", 3).exit_code == 0
    assert run_json("report", tmp_path)["conditions"][0]["whole_task"]["success"] == 1
    bot = ("--policy", "python", "--function", f"{tmp_path / 'bot'}:reply")
    chat = run("chat", "--domain", f"{tmp_path / 'domain'}:domain", *bot, "--verbose", input="cancel A1\nyes\n")
    assert 'orders.A1.status: "open" \u2192 "cancelled"' in chat.output and "$42.50" in chat.output
    assert run("domain", "new", "--tools", tmp_path).exit_code == 2


def test_the_workings_of_a_failed_turn_say_that_its_changes_were_undone(tmp_path):
    assert run("domain", "new", "--tools", tmp_path).exit_code == 0
    body = 'turn.look_up("cancel_order", {"order_id": "A1"})\n    raise OSError'
    (tmp_path / "clumsy.py").write_text(f"def reply(turn):\n    {body}\n")
    bot = ("--policy", "python", "--function", f"{tmp_path / 'clumsy'}:reply")
    chat = run("chat", "--domain", tmp_path, *bot, "--verbose", input="cancel A1\n")
    assert '"cancelled" (undone, since the turn failed)' in chat.output


def test_each_of_the_booking_desks_tasks_can_be_done_and_none_by_doing_nothing(monkeypatch):
    monkeypatch.setattr("dm.domains.tools.checking.TICK", 0)
    domain = dm.load_domain("desk:domain", BOOKING)
    assert (len(domain.tools), len(domain.tasks), list(domain.check())) == (12, 30, [])
    harness = simulator.Chat(domain, dm.make_system("python", {"function": "desk_bot:reply"}, {}, BOOKING)).harness
    for task in task_source(domain).listed:
        dialogue = start(domain, task, seed=0)
        while not dialogue.is_over:
            turn = harness.take_turn(dialogue, dialogue.stage.scenario)
            while "?" in turn.reply and not dialogue.can_give_up:
                turn = harness.take_turn(dialogue, "Yes")
            assert end_stage(dialogue, domain, "found").success, task.name


def test_the_desks_clerk_takes_a_move_in_a_guests_own_words():
    clerk = dm.make_system("python", {"function": "desk_bot:reply"}, {}, BOOKING)
    chat = simulator.Chat(dm.load_domain("desk:domain", BOOKING), clerk)
    assert "which day" in chat.say("Hi, Ada Moreno here. Could I shift my booking? What would that cost?").reply
    assert "move your stay to 3 nights" in chat.say("Start it May 17th, for three nights").reply
    assert "$285" in chat.say("yes").reply


def test_words_are_misheard_at_the_stated_rate_and_the_same_way_for_a_seed():
    class Echo(System):
        configured = None

        def respond(self, turn, state, context):
            turn.reply = context.recogniser.mishear(turn, context)
            return ""

    def heard(rate, seed, text):
        return simulator.Chat(lamp(), Echo(), rate, seed).say(text).reply

    text = 50 * "Please move my flight HAT136 to May 15, and don't bill mia_li@example.com for two bags. "
    assert heard(0, 1, text) == text and heard(0.2, 1, text) == heard(0.2, 1, text) != heard(0.2, 2, text)
    for rate in (0.2, 1):
        wrong = [one != other for one, other in zip(text.split(), heard(rate, 1, text).split(), strict=True)]
        assert sum(wrong) / len(wrong) == pytest.approx(rate, abs=0.04)
    assert set(heard(1, 1, 20 * "flight 15 ").split()) <= {"flights", "light", "fight", "fright", "slight", "50"}
