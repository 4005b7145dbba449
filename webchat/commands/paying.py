"""Paying workers. Every command here can be run again after any failure, and pays nobody twice."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import webchat
from analysis.progress import tracked
from dm.errors import InputError
from simulator.commands import json_option
from webchat.commands.common import (
    Money,
    confirm_option,
    confirm_spending,
    in_a_study,
    minimum_option,
    note,
    note_loose_ends,
    show,
    show_csv,
    show_under_way,
    workers_argument,
)
from webchat.pay.money import shown, units

Payments = Sequence["webchat.Payment"]

by_hand_option = click.option("--by-hand", is_flag=True, help="Only record it: you have paid on the platform yourself.")


@click.command()
@click.argument("name")
@json_option
@in_a_study
def sync(batches: "webchat.Batches", name: str, as_json: bool) -> None:
    """Fetch a batch's submissions from Prolific, and list where they differ from the log. It spends nothing."""
    with webchat.one_payer_at_a_time(batches.folder):
        payroll = _payroll(batches, name)
        mismatches = payroll.sync()
    note(f"{len(payroll.submissions)} submission(s), {len(mismatches)} mismatch(es).")
    show([mismatch._asdict() for mismatch in mismatches], as_json)
    note_loose_ends(batches, name)


@click.command()
@click.argument("name")
@minimum_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a platform's bulk payments.")
@json_option
@in_a_study
def owed(batches: "webchat.Batches", name: str, minimum: int | None, as_csv: bool, as_json: bool) -> None:
    """List what has been earned and not yet paid."""
    batch = batches.get(name)
    payments = webchat.owed(batches.log, batch, minimum)
    if as_csv:
        show_csv(
            ["worker", "amount", "kind", "reason"], [[p.worker, units(p.amount), p.kind, p.reason] for p in payments]
        )
    else:
        rows = [payment._asdict() for payment in payments] if as_json else _readable(payments, batch["currency"])
        is_final = not webchat.work_under_way(batches.log, batch)
        show(rows, as_json, if_empty="None." if is_final else "Nothing yet, but work is under way.")
    note_loose_ends(batches, name)
    if payments and not batches.is_on_prolific(name):
        # With the total, so that nobody who finishes in the meantime is recorded as paid.
        terms = ("" if minimum is None else f" --minimum {units(minimum)}") + f" --confirm {units(_total(payments))}"
        note(f"Once you have paid these: {batches.command('pay', name)} --by-hand{terms}")


@click.command()
@click.argument("name")
@workers_argument
@confirm_option
@in_a_study
def end(batches: "webchat.Batches", name: str, workers: Sequence[str], agreed: int | None) -> None:
    """End the visits that are under way, or those of WORKERS, so that their pay is owed. It needs no server.

    One with only the last survey left earns the whole reward. The others time out, and earn their share.

    \b
    crowdstage batch end main --study my-study
    """
    batch = batches.get(name)
    if not (under_way := webchat.work_under_way(batches.log, batch, workers)):
        note("No such work is under way." if workers else "No work is under way.")
        return
    show_under_way(under_way, batch["currency"])
    total = sum(work.earned for work in under_way)
    confirm_spending(f"Stop {len(under_way)} worker(s) for good, and owe them", total, batch["currency"], agreed)
    webchat.end_visits(batches, [work.visit for work in under_way])
    note(f"Ended {len(under_way)} visit(s). `{batches.command('owed', name)}` lists their pay.")


@click.command()
@click.argument("name")
@workers_argument
@minimum_option
@by_hand_option
@confirm_option
@in_a_study
def pay(
    batches: "webchat.Batches",
    name: str,
    workers: Sequence[str],
    minimum: int | None,
    by_hand: bool,
    agreed: int | None,
) -> None:
    """Pay all that is owed, to everyone or to WORKERS: rewards, pay for partial work, and top-ups.

    \b
    crowdstage batch pay main --study my-study --minimum 12
    """
    _pay(batches, name, lambda: webchat.owed(batches.log, batches.get(name), minimum, workers), by_hand, agreed)


@click.command()
@click.argument("name")
@workers_argument
@click.option("--amount", type=Money(), required=True, help="For each worker, such as 0.50.")
@click.option("--reason", required=True, help="A worker gets one bonus for each reason.")
@by_hand_option
@confirm_option
@in_a_study
def bonus(
    batches: "webchat.Batches",
    name: str,
    workers: Sequence[str],
    amount: int,
    reason: str,
    by_hand: bool,
    agreed: int | None,
) -> None:
    """Pay a bonus to WORKERS, or to all who finished.

    \b
    crowdstage batch bonus main --amount 0.50 --reason "slow server" --study my-study
    """
    _pay(
        batches, name, lambda: webchat.bonuses(batches.log, batches.get(name), workers, amount, reason), by_hand, agreed
    )


@click.command()
@click.argument("name")
@workers_argument
@confirm_option
@in_a_study
def approve(batches: "webchat.Batches", name: str, workers: Sequence[str], agreed: int | None) -> None:
    """Approve on Prolific all who finished here; or WORKERS, who then get the whole reward whatever they did."""
    with webchat.one_payer_at_a_time(batches.folder):
        payroll = _payroll(batches, name)
        payroll.sync()
        _carry_out(payroll, payroll.approvals(workers), agreed)


@click.command("request-return")
@click.argument("name")
@workers_argument
@click.option("--reason", help="The message that they get.  [default: that partial work is paid as a bonus]")
@in_a_study
def request_return(batches: "webchat.Batches", name: str, workers: Sequence[str], reason: str | None) -> None:
    """Ask WORKERS, or all who submitted without finishing, to return their submission on Prolific."""
    with webchat.one_payer_at_a_time(batches.folder):
        payroll = _payroll(batches, name)
        payroll.sync()
        if not (chosen := payroll.returnable(workers)):
            note("There is nobody left to ask.")
            return
        click.confirm(f"Ask {', '.join(entry.worker for entry in chosen)} to return the study?", abort=True, err=True)
        payroll.request_returns(chosen, reason)
    note(f"Asked {len(chosen)}. Once they have returned it, `crowdstage batch pay` pays for what they did.")


@click.command()
@click.argument("name")
@workers_argument
@click.option("--paid/--not-paid", "was_paid", default=None, help="What Prolific's own site shows.")
@in_a_study
def settle(batches: "webchat.Batches", name: str, workers: Sequence[str], was_paid: bool | None) -> None:
    """Decide bonuses that were cut off on their way to Prolific. Those that were not paid can be sent again."""
    if was_paid is None:
        raise click.UsageError(
            "Look at the bonuses on Prolific's site, then give --paid or --not-paid. "
            f"To settle work that is under way, run `{batches.command('end', name)}`."
        )
    with webchat.one_payer_at_a_time(batches.folder):
        payroll = _payroll(batches, name)
        payroll.sync()  # Prolific may show them by now
        if not (payments := payroll.ledger.in_doubt(workers)):
            note("No payment is in doubt.")
            return
        show(_readable(payments, batches.get(name)["currency"]), err=True)
        caution = "" if was_paid else " A bonus can take minutes to show there."
        click.confirm(f"Record these as {'paid' if was_paid else 'not paid'}?{caution}", abort=True, err=True)
        if was_paid:
            payroll.ledger.mark(payments, "paid")
        else:
            payroll.ledger.cancel(payments)


@click.command()
@click.argument("name")
@json_option
@in_a_study
def ledger(batches: "webchat.Batches", name: str, as_json: bool) -> None:
    """List a batch's payments."""
    currency = batches.get(name)["currency"]
    keys = ("worker", "kind", "amount", "reason", "state", "reference", "created_at")
    entries: list[dict[str, Any]] = [
        {key: entry.get(key) for key in keys} for entry in webchat.Ledger(batches.log, name).entries()
    ]
    show(entries if as_json else [entry | {"amount": shown(entry["amount"], currency)} for entry in entries], as_json)
    note_loose_ends(batches, name)


def _payroll(batches: "webchat.Batches", name: str) -> "webchat.Payroll":
    if not batches.is_on_prolific(name):
        raise InputError(
            f"Batch {name!r} is not on Prolific. Pay what `batch owed` lists, and record it with `batch pay --by-hand`."
        )
    return webchat.Payroll(webchat.Posting(batches, name, webchat.Prolific()))


def _pay(batches: "webchat.Batches", name: str, due: Callable[[], Payments], by_hand: bool, agreed: int | None) -> None:
    with webchat.one_payer_at_a_time(batches.folder):
        if not by_hand:
            payroll = _payroll(batches, name)
            payroll.sync()
            _carry_out(payroll, payroll.plan(due()), agreed)
            return
        note_loose_ends(batches, name)
        if _agree_to(payments := due(), "Record as paid", batches.get(name)["currency"], agreed):
            webchat.Ledger(batches.log, name).record(payments)


def _carry_out(payroll: "webchat.Payroll", plan: "webchat.PaymentPlan", agreed: int | None) -> None:
    batch = payroll.posting.batch
    for payment, why in plan.held_back:
        note(f"Held back: {shown(payment.amount, batch['currency'])} for {payment.worker} ({why}).")
    note_loose_ends(payroll.posting.batches, batch["name"])
    if _agree_to(plan.payments, f"Pay (before Prolific's fees of {batch['fee_rate']:.0%})", batch["currency"], agreed):
        sent = list(tracked(payroll.pay(plan.payments), len(plan.payments), "Paying"))
        note(f"Sent {len(sent)} payment(s).")


def _agree_to(payments: Payments, verb: str, currency: str, agreed: int | None) -> bool:
    if not payments:
        note("There is nothing to pay.")
        return False
    show(_readable(payments, currency), err=True)
    people = len({payment.worker for payment in payments})
    confirm_spending(f"{verb}, to {people} worker(s)", _total(payments), currency, agreed)
    return True


def _total(payments: Payments) -> int:
    return sum(payment.amount for payment in payments)


def _readable(payments: Payments, currency: str) -> list[dict[str, str]]:
    return [payment._asdict() | {"amount": shown(payment.amount, currency)} for payment in payments]


COMMANDS = [sync, owed, end, pay, approve, bonus, request_return, settle, ledger]
