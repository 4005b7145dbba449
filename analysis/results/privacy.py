"""Masking what could identify a worker: e-mail addresses, phone numbers, worker IDs and completion codes.

A detail is masked throughout a dialogue if the worker typed it before the card or the system had given it. So a
restaurant's phone number stays, and a bot's echo of the worker's own does not. An error also loses the
address of the bot that it came from.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from analysis.log.answers import offered_choices
from analysis.log.database import Log
from analysis.log.masking import Masks, completion_codes, mask_words, words_of, worker_ids
from dm.json_data import leaves, map_leaves
from dm.pipeline.acts import Item, read_items, written

EMAIL = "[e-mail address]"
PHONE = "[phone number]"
WORKER_ID = "[worker ID]"
CODE = "[completion code]"
ADDRESS = "[address]"
LONG_ID = 6  # a shorter ID may be part of an ordinary word, so it counts only as a word of its own
LONGEST_DIALLING_CODE = 4  # as in 0044

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.%+-]++)?@[\w-]++(?:\.[\w-]++)+")
_GAP = r"[ \u00a0()./\u2010-\u2015-]{0,3}"
_PHONE = re.compile(rf"(?<![\d:])\+?\(?\d(?:{_GAP}\d){{6,}}(?!:?\d)")
_SEVEN_DIGITS = re.compile(rf"\d(?:{_GAP}\d){{6}}")  # far quicker to rule out than a phone number
_DATE = r"(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)?\d\d"
_DECIMAL = r"\d{1,2}\.\d+|\d+\.\d\d?"  # a time, a price or a coordinate
_NO_PHONE = re.compile(
    rf"(?:{_DATE})(?: \d\d?(?:\.\d\d)?)?|(?:{_DATE}|{_DECIMAL}) ?[ /\u2013-] ?(?:{_DATE}|{_DECIMAL})|{_DECIMAL}"
)
_URL = r"\bhttps?://\S*[^\s.,;:)'\"]"
_WORDS = re.compile(r"[^\W_]{4,}"), re.compile(r"\w[\w-]{2,}\w")  # an ID may be joined, as in guest-1a2b


class PersonalDetail(NamedTuple):
    """Something personal in a text."""

    mask: str
    value: str  # in lower case; of a phone number, the digits

    def pattern(self) -> str:
        """A regular expression for it, however it is spaced."""
        if self.mask == PHONE:
            return rf"(?<!\d)\+?\(?{_GAP.join(self.value)}(?!\d)"
        if self.mask == WORKER_ID and len(self.value) < LONG_ID:
            return rf"(?<!\w)(?<!\d[:.])(?<!\w['\u2019]){re.escape(self.value)}(?!\w|[:.]\d|['\u2019]t\b| ?[ap]m\b)"
        return re.escape(self.value)

    def is_among(self, others: set["PersonalDetail"]) -> bool:
        """Whether it is one of them. A phone number may lack or gain its dialling code."""
        return self in others or any(
            self.mask == other.mask == PHONE and _same_number(self.value, other.value) for other in others
        )


def mask_personal_details(log: Log) -> None:
    """Make every later query on this open log give masked text."""
    masker = _Masker(log)
    masks = Masks(masker.text, masker.json, masker.acts, masker.nbest, masker.error, masker.answers)
    mask_words(log, masks, cache(lambda dialogue: bool(masker.typed_in(dialogue))))


class _Masker:
    def __init__(self, log: Log) -> None:
        self.log, self.typed_in = log, cache(self._typed_in)
        # Someone else's ID counts only if it could be neither a word nor a number.
        ids = [worker for worker in worker_ids(log) if not (worker.isalpha() or worker.isdigit())]
        self.known = {worker.lower(): WORKER_ID for worker in ids} | {c.lower(): CODE for c in completion_codes(log)}
        self.harmless: set[str] = set()  # what has stood between spaces, and holds nothing that is `known`
        self.choices = offered_choices(log)  # the researcher's words: “25000-49999” is no phone number
        hosts = filter(None, {urlsplit(condition.url).hostname for condition in log.conditions().values()})
        self.address = re.compile("|".join([_URL, *(rf"\b{re.escape(host)}\b(?::\d+)?" for host in hosts)]))

    def text(self, text: str, dialogue: int) -> str:
        return _masked(text, self.typed_in(dialogue))

    def answers(self, stored: str, worker: str) -> str:
        def mask(answer: str) -> str:
            return answer if answer in self.choices else _masked(answer, _longest_first(self._details(answer, worker)))

        return json.dumps({name: mask(answer) for name, answer in json.loads(stored).items()})

    def json(self, stored: str, dialogue: int) -> str:
        """Mask each text, and each key or long number that could be a detail. A field's name is none."""

        def mask(value: Any) -> Any:
            if isinstance(value, int) and _SEVEN_DIGITS.search(digits := str(value)):
                return value if mask(digits) == digits else mask(digits)
            return self.text(value, dialogue) if isinstance(value, str) else value

        data = json.loads(stored)
        masked = map_leaves(data, mask, lambda key: key if key.replace("_", "").isalpha() else mask(key))
        return stored if masked == data else json.dumps(masked)

    def acts(self, stored: str, dialogue: int) -> str:
        return written(self._item(item, dialogue) for item in read_items(stored))

    def nbest(self, stored: str, dialogue: int) -> str:
        return json.dumps([[str(self._item(Item.read(item), dialogue)), score] for item, score in json.loads(stored)])

    def error(self, text: str, dialogue: int) -> str:
        return self.text(self.address.sub(ADDRESS, text), dialogue)

    def _item(self, item: Item, dialogue: int) -> Item:
        return item._replace(value=self.text(item.value, dialogue))

    def _typed_in(self, dialogue: int) -> tuple[PersonalDetail, ...]:
        """The details to mask in a dialogue, the longest first."""
        worker, task, greeting, turns, answers = words_of(self.log, dialogue)
        turns.append(("\n".join(text for answer in answers for text in _strings(answer)), ""))
        if not any(self._details("\n".join(typed for typed, _ in turns), worker)):
            return ()
        given, own = set(self._details("\n".join([greeting, *_strings(task)]), worker)), set()
        for typed, reply in turns:
            own |= {detail for detail in self._details(typed, worker) if not detail.is_among(given)}
            given |= {detail for detail in self._details(reply, worker) if not detail.is_among(own)}
            own |= {detail for detail in self._details(reply, worker) if not detail.is_among(given)}  # an echo
        return _longest_first(own)

    def _details(self, text: str, worker: str) -> Iterator[PersonalDetail]:
        text, own_id = text.lower(), PersonalDetail(WORKER_ID, worker.lower())
        if worker and own_id.value in text and re.search(own_id.pattern(), text):
            yield own_id
        for token in set(text.split()) - self.harmless:
            if not (words := self.known.keys() & {word for form in _WORDS for word in form.findall(token)}):
                self.harmless.add(token)
            yield from (PersonalDetail(self.known[word], word) for word in words)
        if "@" in text:
            yield from (PersonalDetail(EMAIL, address) for address in _EMAIL.findall(text))
        for number in _PHONE.findall(text) if _SEVEN_DIGITS.search(text) else ():
            if not _NO_PHONE.fullmatch(number.lstrip("(")):
                yield PersonalDetail(PHONE, re.sub(r"\D", "", number))


def _longest_first(details: Iterable[PersonalDetail]) -> tuple[PersonalDetail, ...]:
    return tuple(sorted(details, key=lambda detail: (-len(detail.value), detail.mask == PHONE, detail.value)))


def _masked(text: str, details: tuple[PersonalDetail, ...]) -> str:
    if not details:
        return text
    either = "|".join(f"({detail.pattern()})" for detail in details)
    return re.sub(either, lambda found: details[(found.lastindex or 1) - 1].mask, text, flags=re.IGNORECASE)


def _same_number(one: str, other: str) -> bool:
    shorter, longer = sorted((one.lstrip("0"), other.lstrip("0")), key=len)
    return longer.endswith(shorter) and len(longer) - len(shorter) <= LONGEST_DIALLING_CODE


def _strings(stored: str) -> list[str]:
    return [value for value in leaves(json.loads(stored)) if isinstance(value, str)]
