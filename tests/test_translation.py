"""The worker's words in another language."""

import ast
import json
import re

import pytest
import requests
from babel.messages.pofile import read_po, write_po
from conftest import QUIET_STUDY, ROOT, run
from pages import PHONE, assert_accessible, press
from playwright.sync_api import expect
from workers import Worker, join

from analysis.results.scales import scores
from dm.errors import InputError
from webchat import load_study
from webchat.chat.pasting import pasted_from_elsewhere
from webchat.chat.protocol import Say
from webchat.translation.catalogue import catalogue, own_translation
from webchat.translation.po_files import is_translated
from webchat.translation.translator import SHIPPED, translator_for

WEBCHAT = ROOT / "webchat"
CAFE = """
import dm

def order(database, dish: str):
    "Bestellt ein Gericht."
    database["orders"].append(dish)
    return {"total": 12.5}

def reply(turn):
    if "Käse" not in turn.text:
        raise RuntimeError("unknown dish")
    turn.look_up("order", {"dish": "Käsespätzle"})
    return "Gern. Das macht 12,50 €."

calls = [{"name": "order", "arguments": {"dish": "Käsespätzle"}}]
stage = {"scenario": "Sie möchten Käsespätzle bestellen und den Preis wissen.", "calls": calls, "says": ["12.50"]}
tasks = [{"id": name, "stages": [stage]} for name in "ab"]
domain = dm.ToolDomain({"orders": []}, [order], tasks, now="2027-05-03 14:30")
"""
GERMAN_STUDY = """
language = "de"
domain = "cafe:domain"
currency = "EUR"
pay_per_task = 1.25

[[conditions]]
name = "waiter"
policy = "python"
function = "cafe:reply"
"""
SCALES = """
[[questions]]
name = "helpful"
when = "turn"
label = "Hilfreich?"
choices = ["1 - gar nicht hilfreich", "2", "3", "4", "5", "6", "7 - sehr hilfreich"]

[[questions]]
name = "reset"
label = "Weiterempfehlungswahrscheinlichkeit"
choices = ["0 - unwahrscheinlich", "1", "2", "3", "4", "5 - neutral", "6", "7", "8", "9", "10 - äußerst wahrscheinlich"]

[[questions]]
name = "elements"
label = "Was war gut?"
"""
JAPANESE = "東京都港区芝公園のホテルの予約をキャンセルしたいです。返金額を聞いてください。"
HELP = 'msgid "Help"\nmsgstr "Aide"\n'
MINUTES = 'msgid "about %(count)s minute"\nmsgid_plural "about %(count)s minutes"\n'


def test_each_shipped_translation_has_every_message_and_no_other():
    for path in {SHIPPED / "de.po", *SHIPPED.glob("*.po")}:
        with path.open("rb") as file:
            translated = {message.id for message in read_po(file) if is_translated(message)}
        wanted = {message.id for message in catalogue() if message.id}
        assert translated == wanted, f"Run `crowdstage translate {path.stem} --study {SHIPPED}`, and fill it in."


def test_no_template_script_or_refusal_has_words_outside_the_catalogue():
    known = {text for one in catalogue() for text in (one.id if one.pluralizable else [one.id])}
    for path in [*WEBCHAT.glob("templates/*.html"), *WEBCHAT.glob("static/*.js")]:
        if path.stem in ("monitor", "tour"):  # the researcher's pages
            continue
        source = re.sub(
            r"(?m)(^| )// .*|\{#.*?#\}|\"\s*\+?\n\s*\"|\"Content-Type\"|\"POST\"", "", path.read_text("utf-8")
        )
        assert set(re.findall(r"[\"`]([A-Z][^\"`\n]*)[\"`]", source)) <= known, path
        if path.suffix == ".html":
            markup = re.sub(r"(?s)\{\{.*?\}\}|\{%.*?%\}", "", source)
            assert not re.findall(r'>[^<]*[A-Za-z][^<]*<|(?:label|placeholder|title|alt)="[^"]', markup), path
    for path in WEBCHAT.rglob("*.py"):
        for node in ast.walk(ast.parse(source)) if "Refusal(" in (source := path.read_text("utf-8")) else ():
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "Refusal":
                assert re.match(r"N_\(|message$", ast.unparse(node.args[1])), f"{path}:{node.lineno}"


def test_a_whole_study_runs_in_german_and_is_logged_as_in_english(serve, open_page, tmp_path):
    (tmp_path / "cafe.py").write_text(CAFE, encoding="utf-8")
    server = serve(GERMAN_STUDY, places=1)
    page = open_page(f"{server.url}/task/main?worker=ann", **PHONE)
    english = [one.id for one in catalogue() if isinstance(one.id, str) and " " in one.id]

    def assert_shows(*texts):
        for text in texts:
            expect(page.locator("body")).to_contain_text(text, use_inner_text=True)
        shown = page.locator("body").text_content()
        assert [message for message in english if message in shown] == []

    assert_shows("Chat mit einem Assistenten", "1,25 €", "Es gibt eine Aufgabe mit einem kurzen Schritt.")
    assert page.locator("html").get_attribute("lang") == "de"
    page.check("#consent")
    press(page, "Starten")
    assert_shows("Hallo, wie kann ich helfen?", "Ihre Situation", "Es ist Montag, 3. Mai 2027, 14:30")
    for text, reply in [("Suppe", "konnte darauf leider nicht antworten"), ("Einmal Käsespätzle", "12,50 €")]:
        page.get_by_label("Ihre Nachricht").fill(text)
        press(page, "Senden")
        assert_shows(reply)
    press(page, "Fertig")
    assert_shows("Der Assistent hat mich gut verstanden.")
    for choice in page.get_by_label("Stimme zu", exact=True).all():
        choice.check()
    assert_accessible(page)
    press(page, "Meinen Code anzeigen")
    assert_shows("Vielen Dank!")

    assert json.loads(server.rows("select survey from dialogues")[0]["survey"])["clear"] == "Agree"
    assert server.rows("select success from stages") == [{"success": 1}]
    assert join(server, "bob").json()["message"] == "Leider sind alle Plätze in dieser Studie vergeben."
    assert "Diese Seite gibt es nicht" in requests.get(f"{server.url}/nowhere").text


def test_own_questions_fit_a_small_phone_with_large_text_whatever_their_names(serve, open_page, tmp_path):
    (tmp_path / "cafe.py").write_text(CAFE.replace("wissen.", "wissen. " + "Sie haben Hunger. " * 99), encoding="utf-8")
    server = serve(GERMAN_STUDY + SCALES, tasks=2)
    page = open_page(f"{server.url}/task/main?worker=ann", **PHONE | {"viewport": {"width": 320, "height": 568}})
    page.check("#consent")
    press(page, "Starten")
    for task in (1, 2):
        page.get_by_label("Ihre Nachricht").fill("Käse")
        press(page, "Senden")
        press(page, "7 - sehr hilfreich")
        assert len({one.bounding_box()["y"] for one in page.locator(".rating button").all()}) == 1
        press(page, "Fertig")
        page.get_by_role("radio", name="10 - äußerst").click()
        if task == 1:
            page.locator("textarea[name=elements]").fill("Gut")
            page.reload()
            expect(page.locator("textarea[name=elements]")).to_have_value("Gut")
            page.evaluate("document.documentElement.style.fontSize = '200%'")
            assert page.evaluate("document.documentElement.scrollWidth") == 320
            assert page.locator(".scale label").evaluate_all("all => all.every((one) => one.scrollWidth <= 24)")
            press(page, "Hilfe")
            assert page.locator("#help").evaluate("help => help.scrollWidth <= help.clientWidth")
            press(page, "Schließen")
            page.evaluate("document.documentElement.style.fontSize = ''")
        page.click("#survey-done")
    expect(page.locator("#code")).not_to_be_empty()
    assert server.rows("select rating from turns") == [{"rating": "7 - sehr hilfreich"}] * 2


def test_saying_yes_in_another_language_is_not_flagged_as_repeating(serve, tmp_path):
    (tmp_path / "cafe.py").write_text(CAFE.replace('"Käse" not in turn.text', "False"), encoding="utf-8")
    server = serve(GERMAN_STUDY)
    for name, text in {"ann": "Ja, bitte!", "bob": "はい。", "cy": "egal"}.items():
        worker = Worker(server, name)
        for _ in range(4):
            worker.say(text)
        worker.tell("withdraw", erase=False)
    assert re.findall("were the same: “(.*?)”", server.run("batch", "review", "main").output) == ["egal"]


@pytest.mark.parametrize(
    ("scenario", "text", "is_pasted", "is_flagged"),
    [
        (JAPANESE, JAPANESE, True, True),
        (JAPANESE, JAPANESE, False, True),
        (JAPANESE, "東京都港区芝公園", True, False),
        (JAPANESE, "予約の取り消しをお願いできますか", True, True),
        (JAPANESE, "東京都港区芝公園のホテル、やめたいです", False, False),
        ("आप महात्मा गांधी मार्ग दिल्ली में रहते हैं और कमरा चाहते हैं", "महात्मा गांधी मार्ग दिल्ली", True, False),
    ],
)
def test_pasting_is_told_from_a_fair_name_in_any_script(scenario, text, is_pasted, is_flagged):
    message = Say(id="a", task=1, stage=1, text=text, pasted=[text] * is_pasted)
    card = {"facts": [], "ask": [], "now": "", "scenario": scenario}
    assert pasted_from_elsewhere(message, card, []) == (text if is_flagged else None)


@pytest.mark.parametrize(
    ("language", "cents", "currency", "shown"),
    [("ja", 25000, "JPY", "￥250"), ("ja", 6250, "JPY", "￥62.5"), ("de", 120050, "EUR", "1.200,50\xa0€")],
)
def test_a_sum_has_its_currencys_decimals_and_is_never_rounded(language, cents, currency, shown):
    assert translator_for(language).money(cents, currency) == shown


def test_a_researchers_own_translation_stays_text_and_stays_with_its_batch(serve, restaurants, tmp_path):
    assert run("translate", "ar", "--study", tmp_path).exit_code == 0
    with (path := tmp_path / "ar.po").open("rb") as file:
        own = read_po(file)
    own["Help"].string, own["Chat %(number)s"].string = "<b>مساعدة</b> 100 %", "محادثة %(number)s"
    own["Please type a message first."].string = "اكتب رسالة"
    own["one short step"].string = ("0 %(count)s", "خطوة", "خطوتان", "%(count)s خطوات", "%(count)s خطوة", "%(count)s خ")
    with path.open("wb") as file:
        write_po(file, own)
    assert f"{len(catalogue()) - 4} message(s)" in run("translate", "ar", "--study", tmp_path).stderr
    preference = '[[questions]]\nname = "best"\nlabel = "Help"\ntype = "preference"\n'
    server = serve(f'language = "ar"\n{restaurants}{preference}{QUIET_STUDY}', tasks=2)
    worker = Worker(server, "ann")
    path.write_text("spoilt")
    server.restart()
    worker.connect()

    html = requests.get(f"{server.url}/task/main").text
    assert '<html lang="ar" dir="rtl">' in html and "&lt;b&gt;مساعدة&lt;/b&gt; 100 %<" in html and "3 خطوات" in html
    assert worker.say(" ")["message"] == "اكتب رسالة"
    for _ in range(2):
        worker.do_task()
    (question,) = worker.state["questions"]
    assert (question["label"], question["choices"][1], question["choice_labels"][1]) == ("Help", "Chat 2", "محادثة 2")
    worker.socket.disconnect()


@pytest.mark.parametrize(
    ("po", "message"),
    [
        (None, "no translation into French. Start .*fr.po with `crowdstage translate fr"),
        ("", "translates none"),
        ('msgid "Help"\nmsgstr "Aide\n', "line 2 is not part of a .po file"),
        ('msgid "Help"\nmsgstr "Dites "aide""\n', "line 2 is not part"),
        ('msgstr "Aide"\n', "line 1 is out of place"),
        ('msgid "It is %(time)s"\nmsgstr "Il est"\n', r"line 1: .* lacks %\(time\)s"),
        ('msgid "It is %(time)s"\nmsgstr "Il est %(heure)s"\n', r"has %\(heure\)s, which the English lacks"),
        ('msgid "It is %(time)s"\nmsgstr "Il est %(time)"\n', r"has %\(time\), which"),
        ('msgid "Help"\nmsgstr "Aide %s"\n', "has %s, which"),
        (f'{MINUTES}msgstr[0] "une minute"\nmsgstr[1] ""\nmsgstr[2] "des minutes"\n', r"lacks %\(count\)s"),
        (f'{MINUTES}msgstr[0] "une minute"\n', r"is blank. Fill in msgstr\[2\]"),
        (f'msgid ""\nmsgstr "Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n{HELP}', "Plural-Forms"),
        (f'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n;\\n"\n\n{HELP}', "beyond nplurals"),
    ],
)
def test_a_translation_that_would_show_something_wrong_is_refused(tmp_path, po, message):
    if po is not None:
        (tmp_path / "fr.po").write_text(po)
    with pytest.raises(InputError, match=message):
        own_translation(tmp_path, "fr")


@pytest.mark.parametrize("language", ["German", "xx", "", "../de", "de-XX"])
def test_an_unknown_language_is_refused(tmp_path, language):
    (tmp_path / "study.toml").write_text(f'language = "{language}"')
    assert f"language cannot be {language!r}. Write the code" in run("serve", tmp_path).stderr
    assert "is not the code of a language" in run("translate", language, "--study", tmp_path).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_changes_only_what_it_translates(tmp_path, encoding):
    po = 'msgid "Help"\r\nmsgstr "Unterstützung" \r\n\r\n#, fuzzy\r\nmsgid "Send"\r\nmsgstr "Ende"\r\n'
    (tmp_path / "de_AT.po").write_bytes(po.encode(encoding))
    translator = translator_for("de-AT", own_translation(tmp_path, "de-AT"))
    assert [*map(translator.gettext, ("Help", "Send"))] == ["Unterstützung", "Senden"]


def test_a_german_choice_that_declines_to_answer_has_no_score():
    assert [*scores(["Trifft nicht zu", "Trifft zu", "Weiß nicht", "Keine Angabe"])] == ["Trifft nicht zu", "Trifft zu"]


def test_a_rating_in_another_language_needs_scores_if_a_choice_could_decline(tmp_path):
    def study_with(choices, more=""):
        question = f'[[questions]]\nname = "utile"\nlabel = "Utile ?"\nchoices = {json.dumps(choices)}\n{more}'
        (tmp_path / "study.toml").write_text(f'language = "fr"\n{question}', encoding="utf-8")
        return load_study(tmp_path).questions[0].scale

    with pytest.raises(InputError, match=r'"Non" = 1, "Oui" = 2, "Sans avis" = 3 }, without any that do'):
        study_with(["Non", "Oui", "Sans avis"])
    assert study_with(["Non", "Oui", "Sans avis"], "scores = { Non = 0, Oui = 1 }") == {"Non": 0, "Oui": 1}
    assert study_with(["1", "2", "3", "Sans avis"]) == {"1": 1, "2": 2, "3": 3}
    assert study_with(["Non", "Oui"]) == {"Non": 1, "Oui": 2}
