"""Which of the options that were looked up a reply presents, and which it turns down."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dm.replies.cues import cue, has, without_idioms
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Mention


class Presentation(NamedTuple):
    """What a reply does with the options on one topic. Each is an index among the look-ups' offers."""

    options: list[int]  # in the reply's order
    turned_down: set[int]
    has_invented: bool  # it also, or only, presents something that no look-up returned


def presentation(
    passage: Passage,
    mentions: Sequence[Mention],
    fresh: Collection[int],
    standing: Collection[int],
    details: Sequence[Stretch],
    wants_another: bool,
) -> Presentation:
    """Read what a reply does with the options.

    Args:
        passage: The reply.
        mentions: Its words that point to options.
        fresh: The options that were looked up in this turn.
        standing: Those that stood before it.
        details: Where it names a detail, so that "parking is not available" turns no option down.
        wants_another: The user has asked for another option, so any unknown name is likely to be one.
    """
    verdicts = [where for where in _verdicts(passage) if not any(map(_subject(passage, where).holds, details))]
    spoken_against = set(_spoken_against(passage, mentions, verdicts))
    live = [
        one for one in mentions if one not in spoken_against and not _is_in_passing(passage, one, mentions, standing)
    ]
    found = [one for one in live if one.offers]
    invented = [one for one in live if not one.offers]
    options = _explaining(found, fresh, standing, may_describe=not invented)

    against = [one for one in spoken_against if one.offers and one.force in ("name", "label")]
    turned_down = {index for index in {*options, *standing} if _is_turned_down(passage, index, options, against, found)}
    first = min((one.where for one in mentions if one.force == "name"), default=Stretch(len(passage.text), 0))
    if any(where < first and has("it", passage.before(where)) for where in verdicts) or has(
        "taken_back", passage.lowered
    ):
        turned_down |= set(standing) - set(options)
    options = [index for index in options if index not in turned_down]

    is_new = wants_another or bool(set(fresh) - set(standing)) or has("correction", passage.lowered)
    invented = [one for one in invented if one.force == "name" or (one.force == "label" and is_new and not options)]
    is_offered = any(has("new_offer", passage.words(passage.sentence(one.where))) for one in invented)
    is_offered = is_offered and (
        len(invented) > 1 or invented[0].kind in ("name", "route")
    )  # one time alone is only a remark
    if not (is_new or is_offered or not standing or set(options) - set(standing)):
        return Presentation(options, turned_down, False)
    others = [one for one in invented if one.kind == "name" or has("another", _since_last(passage, one, found))]
    if _contradict([one for one in invented if one not in others], [one for one in found if one.offers & set(options)]):
        return Presentation([], turned_down, True)
    return Presentation(options, turned_down, bool(others))


def refusal(passage: Passage) -> Stretch | None:
    """Find where a reply says that there is nothing. To say that there is nothing else is no refusal."""
    for sentence in passage.sentences():
        if has("refusal", words := passage.words(sentence)) and not has("no_other", words.split(" but ")[0]):
            return sentence
    return None


def favourite(passage: Passage, mentions: Sequence[Mention], options: Sequence[int]) -> int | None:
    """Find the one option that a reply recommends, or that it does not bring up as an aside."""
    praised, asides = set(), set()
    own = [one for one in mentions if len(one.offers & set(options)) == 1 and one.force in ("name", "label")]
    for mention in own:
        sentence, (index,) = passage.sentence(mention.where), mention.offers & set(options)
        is_alone = all(index in one.offers for one in own if sentence.holds(one.where))
        words = passage.words(sentence if is_alone else passage.clause(mention.where))
        is_first = mention.where == min(one.where for one in own if index in one.offers)
        if has("recommendation", words) and not has("condition", passage.words(sentence)):
            praised.add(index)
        elif is_first and (
            has("aside", words)
            or (passage.lead_up(mention.where).count("(") == 1 and ")" not in passage.lead_up(mention.where))
        ):
            asides.add(index)
    best = praised or set(options) - asides
    return best.pop() if len(best) == 1 else None


def _explaining(
    mentions: list[Mention], fresh: Collection[int], standing: Collection[int], may_describe: bool
) -> list[int]:
    """Choose the fewest options that account for the reply's names. Of equals, the newest are meant."""
    left, chosen = [one for one in mentions if one.force == "name"], list[int]()
    if not left and may_describe:
        left = [one._replace(offers=one.offers & set(fresh)) for one in mentions if one.force == "description"]
    while counts := Counter(index for one in left for index in one.offers):
        support = Counter(index for one in mentions if not one.offers & set(chosen) for index in one.offers)
        ranks = {index: (counts[index], support[index], index in fresh, index in standing) for index in counts}
        best = sorted(index for index in ranks if ranks[index] == max(ranks.values()))
        chosen += best if any(ranks[best[0]][2:]) else best[-1:]
        left = [one for one in left if not one.offers & set(chosen)]

    def first_mention(index: int) -> int:
        starts = (one.where.start for one in mentions if one.offers & set(chosen) == {index} and one.force == "name")
        return min(starts, default=0)

    return sorted(chosen, key=first_mention)


def _verdicts(passage: Passage) -> Iterator[Stretch]:
    """Find the words that say that something is not to be had, or will not do."""
    for match in cue("gone").finditer(passage.lowered):
        if not has("condition", passage.lead_up(where := Stretch(*match.span()))) and not passage.is_question(where):
            yield where


def _subject(passage: Passage, verdict: Stretch) -> Stretch:
    return Stretch(passage.clause(verdict).start, verdict.start)


def _spoken_against(passage: Passage, mentions: Sequence[Mention], verdicts: list[Stretch]) -> Iterator[Mention]:
    """Give the mentions that follow words such as "not", and those that a verdict is about."""
    for one in mentions:
        if has("turned_down", without_idioms(passage.before(one.where))) and not has(
            "enough", passage.after(one.where)
        ):
            yield one
    for verdict in verdicts:
        earlier = [one for one in mentions if one.force in ("name", "label") and one.where.end <= verdict.start]
        if not (last := max(earlier, key=lambda one: one.where, default=None)):
            continue
        before = passage.before(verdict)
        has_no_subject = re.fullmatch(r"\W*((is|was|has|are|does|do|been|now|\w+ly)\W*)*", before)
        beside = [one for one in earlier if passage.sentence(last.where).holds(one.where)]
        several = next((group for group in (beside, earlier) if len({one.offers for one in group}) > 1), [])
        if several and has("every_one", before + passage.words(verdict)):
            yield from () if re.search(r"\b(its|their|whose)\b", before) else several
        elif passage.words(verdict).startswith(("neither", "none")):
            continue  # it is about options that the reply has not named
        elif passage.clause(verdict).start < last.where.end or has_no_subject or has("it", before):
            yield from (one for one in beside if one.offers == last.offers)


def _is_in_passing(passage: Passage, mention: Mention, mentions: Sequence[Mention], standing: Collection[int]) -> bool:
    """Say whether an option is only what another is compared with, or what the reply says it could not find."""
    if has("in_passing", before := passage.before(mention.where)):
        return bool(standing) or any(one.force == "name" and one.offers != mention.offers for one in mentions)
    return has("refusal", before) and not re.search(r"except|only|:|\bthan\b", before)


def _is_turned_down(
    passage: Passage, index: int, options: list[int], against: list[Mention], found: list[Mention]
) -> bool:
    """Say whether a reply speaks against an option, in words that fit no other, and does not come back to it."""
    places = [one.where for one in against if index in one.offers and one.offers & set(options) <= {index}]
    later = (one for one in found if index in one.offers and one.where > max(places) and one.force == "name")
    return bool(places) and not any(has("recommendation", passage.words(passage.clause(one.where))) for one in later)


def _since_last(passage: Passage, mention: Mention, found: list[Mention]) -> str:
    """Give the words between a mention and the last true one before it, if there is one."""
    start = max((one.where.end for one in found if one.where < mention.where and one.force == "name"), default=None)
    return "" if start is None else passage.words(Stretch(start, mention.where.start))


def _contradict(invented: list[Mention], true: list[Mention]) -> bool:
    """Say whether invented words make it another option. A slip among several right times does not."""
    wrong = Counter(one.kind for one in invented)
    right = Counter(one.kind for one in true if one.force == "name")
    return any(count > (right[kind] if kind == "time" else 0) for kind, count in wrong.items())
