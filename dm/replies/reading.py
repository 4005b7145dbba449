"""Reading one reply into its turn's `offers`, `acts` and `flags`."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from dm import options
from dm.contradictions import contradictions
from dm.pipeline.acts import Item
from dm.replies import choosing, presenting
from dm.replies.cues import has
from dm.replies.markdown import plain
from dm.replies.passage import Passage, Stretch
from dm.replies.stating import statements_in
from dm.replies.terms import Mention
from dm.slots import TASK, Offer
from dm.turn import MAIN, ToolCall, Turn
from dm.values.reading import digits_of

if TYPE_CHECKING:
    from dm.slot_domain import SlotDomain

MOST_OPTIONS = 40  # of a dialogue's look-ups on one topic, the latest that a reply can present
_QUESTIONS = re.compile(r"^|(?<=\w)(?:[?,+&/]| and\b)(?=.*\w)")  # where each of a message's questions begins


def read_reply(domain: "SlotDomain", turn: Turn, earlier: Sequence[Turn], now: datetime, wanted: Sequence[str]) -> None:
    """Fill in what a reply told the user. An offer is what it presented, and a look-up has to back it."""
    answered = [one for one in earlier if not one.fault]
    reply = Passage(plain(turn.reply, lambda cell: bool(_names_in(domain, Passage(cell)))))
    topics = [_Topic(domain, name, reply, turn, answered, now) for name in (MAIN, *domain.ontology.asides)]
    acts = [topic.read() for topic in topics]
    turn.offers = [topic.offers[index] for topic in topics for index in topic.presented]
    turn.acts = [*next(filter(None, acts), []), *topics[0].statements(wanted)]
    results = [call.result for call in turn.calls if call.offer]
    results += map(domain.result, options.standing_options([*answered, turn]))
    turn.flags = contradictions(turn.reply, results, [one.heard or "" for one in (*earlier, turn)], now)


class _Topic:
    """The reading of a reply on one topic: the main task, or a side task. Options are indexes into `offers`."""

    def __init__(
        self, domain: "SlotDomain", name: str, reply: Passage, turn: Turn, earlier: Sequence[Turn], now: datetime
    ) -> None:
        self.domain = domain
        self.name = name
        self.reply = reply
        self.turn = turn
        self.earlier = earlier
        self.now = now
        self.calls = [call for call in turn.calls if self._is_on_topic(call)]
        stood = options.standing_options(earlier, name)
        listed = options.open_options(earlier) if name == MAIN else []
        self.is_open = bool(listed)
        if name == MAIN and not listed:  # the user may still go back to one that this stage has passed
            listed = [
                offer for one in earlier if one.stage == turn.stage for offer in one.offers if TASK not in offer.query
            ]
        found = [call.offer for one in (*earlier, turn) for call in one.calls if call.offer and self._is_on_topic(call)]
        self.offers: list[Offer] = []
        for offer in (*listed, *stood, *found[-MOST_OPTIONS:]):  # the latest query for each stays
            self.offers = [*(other for other in self.offers if not options.is_same(offer, other)), offer]
        self.fresh = self._indexes([call.offer for call in self.calls if call.offer])
        self.stood, self.listed = self._indexes(stood), self._indexes(listed)
        self.listed = self.listed if self.is_open or len(self.listed) > 1 else []
        self.presented: list[int] = []  # by this reply, if it changes what stands
        self.standing = self.stood
        self.subject: int | None = None  # the one that the user has just asked about

    @cached_property
    def typed(self) -> Passage:
        """All that the user has typed, and all that was heard."""
        return Passage("\n".join(f"{one.text}\n{one.heard}" for one in (*self.earlier, self.turn)))

    @cached_property
    def mentions(self) -> list[Mention]:
        """The reply's words that point to options. One that only echoes the user is not invented."""
        found = [one for one in self._mentions_in(self.reply) if one.offers or not _echoes(self.reply, one, self.typed)]
        return found + ([] if self.fresh else choosing.ordinals(self.reply, self.listed))

    def read(self) -> list[Item]:
        """Work out what stands after the reply, and give the acts that record any change."""
        attached = [call for call in self.calls if call.attached]
        if not self.offers:
            return [options.UNKNOWN_OFFER] if attached and attached[-1].error else self._nothing_found()
        if not self.calls and any(call.offer for call in self.turn.calls):
            return []  # the turn is about another topic
        parts = [where for part in self.domain.parts for where in self.reply.find(part)]
        details = [at for found in _names_in(self.domain, self.reply).values() for at in found if at not in parts]
        shown, turned_down, has_invented = presenting.presentation(
            self.reply,
            self.mentions,
            self.fresh,
            self.stood,
            details,
            options.ANOTHER in self.turn.parse or has("other_one", self.turn.text.lower()),
        )
        shown = [index for index in shown if self._is_whole(index)] if self._may_present(shown) else []
        if attached and not self._is_refused:
            if attached[-1].error:
                self.standing = []
                return [options.UNKNOWN_OFFER]
            named = self._indexes([call.offer for call in attached if call.offer])
            shown, has_invented = [index for index in named if index not in turned_down], has_invented and not shown
        if self.name != MAIN and not (shown or self.calls):
            return []
        if not has_invented or shown:
            shown = self._narrowed(shown, turned_down)
        if shown or has_invented:
            return self._present(shown, has_invented)
        is_retracted = self.calls or has("correction", self.reply.lowered)
        if turned_down & set(self.stood) or (is_retracted and self._is_refused) or (attached and not self.fresh):
            return self._nothing_found(is_withdrawn=True)
        return self._nothing_found() if not self.stood else []

    def statements(self, wanted: Sequence[str]) -> Iterator[Item]:
        """Give the details that the reply states of each option that stands, or of none that we know."""
        domain, asked = self.domain, self._asked_in(self.turn)
        if not asked and self.earlier and (has("correction", self.reply.lowered) or has("apology", self.reply.lowered)):
            asked = self._asked_in(self.earlier[-1])
        if len(_QUESTIONS.findall(self.turn.text.lower())) > len(asked):  # in words that the SLU does not know
            told = {item.slot for one in self.earlier if one.stage == self.turn.stage for item in one.acts}
            asked |= set(wanted) - told
        mentions = self.mentions + choosing.ordinals(self.reply, self.presented) if self.offers else []
        among = {index for one in mentions if one.force == "name" and len(one.offers) == 1 for index in one.offers}
        for number, index in enumerate(self.standing or [None], start=1):
            reply, facts = self.reply, {}
            if index is not None:
                reply = choosing.about(reply, mentions, index, among | set(self.standing))
                facts = self.offers[index].facts
            if len(self.standing) > 1:
                if self.subject not in (None, index) and index not in among:
                    continue
                yield Item(options.OPTION, "number", str(number))
            for slot, (value, is_rough) in statements_in(reply, domain.details, facts, asked).items():
                if value == facts.get(slot) or not _quotes_the_user(value, self.typed):
                    yield Item(options.ROUGHLY if is_rough else "inform", slot, " ".join(value.split()))

    def _asked_in(self, turn: Turn) -> set[str]:
        asked = {item.slot for item in turn.parse if item.act in ("request", "confirm")}
        is_a_search = turn is self.turn and set(self.fresh) - set(self.stood)
        named = set() if is_a_search else _names_in(self.domain, Passage(turn.text)).keys()
        return (asked | named) & self.domain.details.keys()

    def _narrowed(self, shown: list[int], turned_down: set[int]) -> list[int]:
        """Give the options that stand once the user has taken one of a list, or the reply has dropped some."""
        left = [index for index in self.stood if index not in turned_down]
        if not self.listed or not set(shown) <= set(self.listed) or (self.fresh and len(shown) > 1):
            return shown or (left if turned_down and not self.fresh else [])
        message = Passage(self.turn.text)
        listing = self.earlier[options.last_presentation(self.earlier) or 0]
        mentions = [one for one in self._mentions_in(message) if self.is_open or one.force == "name"]
        self.subject = choosing.pointed_at(message, mentions, self.listed)
        is_browsing = choosing.only_asks(message) and listing.stage == self.turn.stage and len(left) > 1
        if is_browsing and not turned_down and presenting.favourite(self.reply, self.mentions, self.listed) is None:
            return []
        is_taken = self.subject is not None and self.subject not in turned_down and not options.has_unbacked(listing)
        if self.subject is not None and is_taken and (self.subject in shown or not (shown or self._is_refused)):
            return [self.subject]
        return shown or (left if turned_down else [])

    def _present(self, shown: list[int], has_invented: bool) -> list[Item]:
        best = presenting.favourite(self.reply, self.mentions + choosing.ordinals(self.reply, shown), shown)
        is_settled = len(shown) == 1 and not self.is_open
        if shown == self.stood and not (self.fresh or has_invented) and (is_settled or (best is None and shown[1:])):
            return []
        self.presented = self.standing = shown
        topic = () if self.name == MAIN else (TASK, self.name)
        acts = [Item(options.UNBACKED, *topic)] if has_invented else []
        if shown:
            query = self.offers[shown[0] if best is None else best].query
            acts += [Item("offer", *pair) for pair in query.items()] or [Item("offer")]
        if best is not None and len(shown) > 1:
            acts.append(Item(options.RECOMMEND, "number", str(shown.index(best) + 1)))
        return acts

    def _nothing_found(self, is_withdrawn: bool = False) -> list[Item]:
        searches = [call for call in self.calls if not call.error]
        if not (is_withdrawn or (searches and not self.fresh)):
            return []
        self.standing = []
        query = (searches[-1].query or {}) if searches else {} if self.name == MAIN else {TASK: self.name}
        return [Item("no_match", *pair) for pair in query.items()] or [Item("no_match")]

    @cached_property
    def _is_refused(self) -> bool:
        """Whether the reply says that there is nothing, and is not speaking of a detail that it lacks."""
        if not (where := presenting.refusal(self.reply)):
            return False
        named = _names_in(self.domain, Passage(self.reply.words(where))).keys() - self.domain.ontology.slots.keys()
        return not (named and self.stood and set(self.fresh) <= set(self.stood))

    def _may_present(self, shown: list[int]) -> bool:
        """Say whether the reply can bring an option back. After an invented one, a passing word does not."""
        at = options.last_presentation(self.earlier, self.name)
        if self.fresh or self.stood or at is None or not options.has_unbacked(self.earlier[at], self.name):
            return True
        names = [one for one in self.mentions if one.force == "name" and one.offers & set(shown)]
        return any(one.kind != "route" for one in names) or has("correction", self.reply.lowered)

    def _is_whole(self, index: int) -> bool:
        """Say whether the user has been told of each part of an option, such as both its flight and its hotel."""
        if index in self.stood or len(self.domain.parts) < 2:
            return True
        told = self._mentions_in(Passage("\n".join(one.reply for one in self.earlier)))
        named = {one.kind for one in (*told, *self.mentions) if index in one.offers and one.force != "hint"}
        return named >= set(self.domain.parts)

    def _mentions_in(self, passage: Passage) -> list[Mention]:
        return list(self.domain.mentions(passage, self.offers, self.now))

    def _is_on_topic(self, call: ToolCall) -> bool:
        return (call.query or {}).get(TASK, MAIN) == self.name

    def _indexes(self, offers: Sequence[Offer]) -> list[int]:
        found = (at for offer in offers for at, other in enumerate(self.offers) if options.is_same(offer, other))
        return list(dict.fromkeys(found))


def _names_in(domain: "SlotDomain", passage: Passage) -> dict[str, list[Stretch]]:
    """Find where a passage names each slot that it does name."""
    names = {slot: [at for name in one.names for at in passage.find(name)] for slot, one in domain.details.items()}
    return {slot: found for slot, found in names.items() if found}


def _quotes_the_user(value: str, typed: Passage) -> bool:
    """Say whether a false detail repeats a phone number, an address or an ID. `acts` is shared with no mask."""
    is_a_number = len(digits := digits_of(value)) >= 7 and digits in digits_of(typed.text)
    return is_a_number or any(
        word in typed.lowered for word in re.findall(r"\S*[\d@]\S*", value.lower()) if len(word) > 5
    )


def _echoes(reply: Passage, mention: Mention, typed: Passage) -> bool:
    if same := [found.value for found in reply.values if (found.start, found.end) == mention.where]:
        return any(set(same[0].readings) & set(found.value.readings) for found in typed.values)
    return mention.kind != "route" and bool(typed.find(reply.words(mention.where)))
