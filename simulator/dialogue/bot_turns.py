"""A turn with an outside bot: the same noise before it, and the same judge after it."""

from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

from dm.bots.base import Bot, PastTurn, Reply, Request
from dm.bots.contradictions import contradictions, support
from dm.bots.look_ups import LookUps, Search
from dm.chance import stream
from dm.errors import BotError
from dm.pipeline.acts import Item
from dm.pipeline.state import Aside
from dm.slots import TASK, SlotDomain
from dm.waiting import Deadline, Wait, block
from simulator.dialogue.loop import BotNotes, Dialogue, lose_turn, note_details
from simulator.dialogue.typed import BotTrace, Exchange, greeting
from simulator.noise.channel import Channel
from simulator.noise.mishearing import mishear

if TYPE_CHECKING:
    from dm.bots.api import ToolsApi

APOLOGY = "Sorry, the assistant could not answer that. Please send your message again."
ANSWERED = Item("reqmore")  # for the SLU, in place of a reply whose acts are unknown


@dataclass(frozen=True)
class BotSetup:
    """What stays the same throughout a dialogue."""

    bot: Bot
    domain: SlotDomain
    channel: Channel
    api: "ToolsApi"
    wait: Wait = block


def bot_turn(dialogue: Dialogue, text: str, setup: BotSetup, seed: int, number: int) -> Exchange:
    """A bot that fails costs the worker nothing: the turn counts, and its reply is an apology."""
    domain, notes, system, started = setup.domain, dialogue.bot, dialogue.system, perf_counter()
    assert notes
    parse, spans = domain.understand_with_spans(text, system.said, system.now)
    heard, (tops, misheard) = mishear(text, spans, domain, setup.channel, stream(seed, "noise", number))
    understood, look_ups = perf_counter(), LookUps(domain, system.now)
    opening, deadline = greeting(dialogue, domain, seed), Deadline(setup.bot.settings.timeout, setup.wait)
    with setup.api.offering(notes.sender, look_ups) as url:
        request = Request(heard, opening, notes.history, notes.sender, notes.memory, look_ups, url, deadline)
        try:
            reply, fault = _fit_to_show(setup.bot.reply(request), setup.bot.settings.max_reply), None
        except BotError as error:
            reply, fault = Reply(APOLOGY), str(error)
    if fault:
        lose_turn(dialogue)
        acts, flags = [], []
    else:
        acts = _note_offers(dialogue, notes, reply, look_ups)
        acts += _note_details(dialogue, reply.text, parse, domain)
        notes.history.append(PastTurn(heard, list(look_ups.calls), reply.text))
        flags = _flags(dialogue, notes, domain)
        notes.memory, notes.failures, system.said = request.memory, 0, acts or [ANSWERED]
        dialogue.progress.turns += 1
    trace = BotTrace(heard, list(look_ups.calls), flags, request.prompt_tokens, request.completion_tokens)
    timings = 1000 * (understood - started), 1000 * (perf_counter() - understood)
    return Exchange(parse, tops, acts, reply.text, misheard, None, *timings, fault, trace)


def _fit_to_show(reply: Reply, longest: int) -> Reply:
    text = "".join(character for character in reply.text[: 2 * longest] if character >= " " or character in "\n\t")
    if not (text := text.strip()):
        raise BotError("Its reply has no text.")
    return reply._replace(text=text if len(text) <= longest else f"{text[: longest - 1]}\u2026")


def _note_offers(dialogue: Dialogue, notes: BotNotes, reply: Reply, look_ups: LookUps) -> list[Item]:
    """Of several look-ups for one task, the offer is the one that the reply quotes most; or else the last."""
    system = dialogue.system
    is_readable = reply.offer is None or look_ups.attach(reply.offer)
    tools = [look_ups.tools[call.tool] for call in look_ups.calls if call.tool in look_ups.tools]
    notes.reported |= {tool.fixed.get(TASK, "") for tool in tools}
    if not is_readable:  # something was offered, and we cannot tell what
        system.offer, notes.reported = None, set()
    by_task: dict[str | None, Search] = {}
    for search in sorted(look_ups.searches, key=lambda one: (bool(one.offer), support(reply.text, one.result))):
        by_task[search.query.get(TASK)] = search
    for task, search in by_task.items():
        if task:
            system.aside = Aside(task, offer=search.offer)
        else:
            system.offer = search.offer
    if system.aside and None in by_task:
        system.aside.is_open = False
    if not (shown := by_task.get(None) or next(reversed(by_task.values()), None)):
        return []
    act = "offer" if shown.offer else "no_match"
    return [Item(act, *pair) for pair in shown.query.items()] or [Item(act)]


def _note_details(dialogue: Dialogue, reply: str, parse: list[Item], domain: SlotDomain) -> list[Item]:
    if not (offer := dialogue.system.offer):
        return []
    stated = domain.details_in(reply, offer, [item.slot for item in parse if item.act == "request"])
    acts = [Item("inform", slot, value) for slot, value in stated.items() if slot in domain.ontology.requestable]
    note_details(dialogue, acts, domain)
    return acts


def _flags(dialogue: Dialogue, notes: BotNotes, domain: SlotDomain) -> list[str]:
    """The latest reply is held to its own turn's results, and to the offer that stands."""
    latest, offer = notes.history[-1], dialogue.system.offer
    results = [call.result for call in latest.calls if call.result.get("found")]
    results += [domain.result(offer)] if offer else []
    return contradictions(latest.reply, results, [turn.text for turn in notes.history], dialogue.task.now)
