"""A batch as a study on Prolific: drafting it, publishing it, and keeping its status and places in step."""

import math
import secrets
from collections.abc import Callable

import requests

from analysis.log.batches import (
    Batch,
    ProlificStudy,
    prolific_id,
    prolific_study,
    save_prolific_study,
)
from analysis.log.credentials import completion_code
from dm.errors import InputError
from webchat.pay.budget import budget_of
from webchat.pay.money import shown
from webchat.platforms.links import is_private_in_transit, link_to
from webchat.platforms.prolific.client import Json, Prolific
from webchat.platforms.prolific.submissions import RECRUITING
from webchat.study.batches import Batches
from webchat.study.settings import settings_of, translator_of
from webchat.study.study_file import DEFAULT_DESCRIPTION, ProlificSettings, load_study

HOURLY_FLOOR = {"GBP": 600, "USD": 800}
PLACEHOLDERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
STOPPED_EARLY = "You stopped before the end. Please return the study: we pay for the part that you did as a bonus."
STOPPED_OR_SCREENED = (
    "You stopped early, or this study needs people with other answers. "
    "Please return the study: we pay for the part that you did as a bonus."
)
NO_PLACE = "Sorry, we had no place for you, and you did no work. Please return the study."
UNDER_WAY = ("RESERVED", "ACTIVE")

Confirm = Callable[[str, int], object]  # shows what is about to be spent, and raises unless the researcher agrees


class Posting:
    """A batch's study on Prolific.

    Args:
        batches: The study's batches.
        name: The batch's name.
        client: Prolific's API.

    Example:
        study_id = Posting(batches, "main", Prolific()).draft()
    """

    def __init__(self, batches: Batches, name: str, client: Prolific) -> None:
        self.batches = batches
        self.log = batches.log
        self.name = name
        self.client = client

    @property
    def batch(self) -> Batch:
        """The batch, as the log has it now."""
        return self.batches.get(self.name)

    @property
    def id(self) -> str:
        """The study's ID on Prolific."""
        if study := prolific_id(self.log, self.batch["name"]):
            return str(study)
        raise InputError(f"Batch {self.name!r} is not on Prolific. Put it there with `crowdstage batch draft`.")

    @property
    def return_reason(self) -> str:
        """What Prolific tells those who did not finish, when it asks them to return the study."""
        return STOPPED_OR_SCREENED if settings_of(self.batch).screens else STOPPED_EARLY

    def cost(self) -> int:
        """Prolific's quote for all the places, in cents, with its fees."""
        return self.client.quote(self.batch["reward"], self.batch["places"])

    def draft(self) -> str:
        """Make the draft, or bring it up to date with study.toml. Safe to run again after any failure."""
        settings = load_study(self.batches.folder).prolific
        self._check_terms(settings)
        ours = prolific_study(self.log, self.name) or self._reserve_codes()
        fields = self._fields(ours, settings)
        # Creating has no idempotency key, so first look for what an attempt that timed out may have left.
        study = ours["id"] or next(
            (found["id"] for found in self.client.studies() if found.get("internal_name") == ours["internal_name"]),
            None,
        )
        if not study:
            study = self.client.create_study(fields)["id"]
        elif (draft := self.client.study(study))["status"] == "UNPUBLISHED":
            was_quota = draft.get("study_type") == "QUOTA"
            self.client.update_study(study, {"study_type": "SINGLE"} | fields if was_quota else fields)
        else:
            raise InputError(f"Batch {self.name!r} is already published. Make a new batch for any changes.")
        save_prolific_study(self.log, ours | {"id": study})
        return str(study)

    def publish(self, confirm: Confirm) -> None:
        """Publish the draft, once its link opens and its cost is confirmed."""
        if (study := self.refresh())["status"] != "UNPUBLISHED":
            raise InputError(f"Batch {self.name!r} is already published: on Prolific it is {study['status']}.")
        self._check_link(study["external_study_url"].partition("?")[0])
        self._require_budget(self.batch, self.batch["places"])
        self._confirm_places(self.batch["places"], "Publish", confirm)
        self.batches.set_status(self.name, "open")
        self.client.transition(self.id, "PUBLISH")

    def add_places(self, more: int, confirm: Confirm) -> None:
        """Add places here and on Prolific, once their cost is confirmed."""
        self.refresh()
        total = self.batch["places"] + more
        self._require_budget(self.batch | {"places": total}, more)
        self._confirm_places(more, f"Go from {self.batch['places']} to {total} places: add", confirm)
        self.client.update_study(self.id, {"total_available_places": total})  # absolute, so safe to send twice
        there = self.refresh()["status"]
        if there == "ACTIVE":  # more places reopen a completed study
            self.batches.set_status(self.name, "open")
        elif there == "PAUSED" and self.batch["status"] == "open":  # but not one that paused itself
            self.client.transition(self.id, "START")

    def refresh(self) -> Json:
        """Fetch the study, and copy its places and reward into the batch: they are what workers are promised."""
        study = self.client.study(self.id)
        self.batches.update(self.name, places=study["total_available_places"], reward=study["reward"])
        return study

    def _require_budget(self, batch: Batch, places: int) -> None:
        """Or Prolific would send people whom the batch turns away."""
        if not (budget := budget_of(self.log, batch)).covers(places):
            left, cost = (shown(amount, batch["currency"]) for amount in (budget.left, places * batch["reward"]))
            raise InputError(
                f"{places} place(s) take {cost}, and the budget has {left} left. "
                f"Raise it with `{self.batches.command('budget', self.name, 'SUM')}`."
            )

    def _confirm_places(self, places: int, verb: str, confirm: Confirm) -> None:
        reward, currency = self.batch["reward"], self.batch["currency"]
        total = self.client.quote(reward, places)
        if workspace := load_study(self.batches.folder).prolific.workspace:
            balance = self.client.balance(workspace)["available_balance"]
            if balance < total:
                short = f"This costs {shown(total, currency)}, and the workspace has {shown(balance, currency)}."
                raise InputError(f"{short} Add funds on Prolific.")
        confirm(f"{verb} {places} places at {shown(reward, currency)} each, with Prolific's fees", total)
        self.batches.update(self.name, fee_rate=total / (reward * places) - 1)

    def _check_terms(self, settings: ProlificSettings) -> None:
        batch, link = self.batch, link_to(self.log, self.name)
        currency, hourly = batch["currency"], batch["reward"] * 60 // batch["minutes"]
        if not prolific_study(self.log, self.name) and self.batches.workers(self.name):
            raise InputError(f"Batch {self.name!r} already has workers from elsewhere. Make a new batch for Prolific.")
        if not (self.log.setting("is_public") and is_private_in_transit(link)):
            raise InputError(f"Workers could not reach {link}. Run `crowdstage serve --public-url https://...` first.")
        if settings.workspace and (theirs := self.client.balance(settings.workspace)["currency_code"]) != currency:
            raise InputError(f'The workspace pays in {theirs}. Write currency = "{theirs}", and make a new batch.')
        if currency not in HOURLY_FLOOR:
            raise InputError(f'Prolific does not pay in {currency}. Write currency = "GBP" or "USD" for a new batch.')
        if hourly < (floor := HOURLY_FLOOR[currency]):
            raise InputError(
                f"Over {batch['minutes']} minutes, the reward is {shown(hourly, currency)} an hour, below Prolific's "
                f"floor of {shown(floor, currency)}. Make a new batch with a higher --reward."
            )

    def _check_link(self, link: str) -> None:
        try:
            requests.get(link, timeout=self.client.timeout).raise_for_status()
        except requests.RequestException as error:
            raise InputError(
                f"{link} does not open ({type(error).__name__}), so workers would be stranded. Start the server first."
            ) from None

    def _reserve_codes(self) -> ProlificStudy:
        ours = ProlificStudy(
            batch=self.name,
            id=None,
            internal_name=f"crowdstage {self.name} {secrets.token_hex(4)}",
            finished_code=completion_code(),
            stopped_code=completion_code(),
            no_place_code=completion_code(),
        )
        save_prolific_study(self.log, ours)
        self.batches.set_status(self.name, "paused")  # until it is published
        return ours

    def _fields(self, ours: ProlificStudy, settings: ProlificSettings) -> Json:
        batch, study = self.batch, settings_of(self.batch)
        minutes = batch["minutes"]
        translator = translator_of(batch)
        description = settings.description
        least_allowed = 2 + 2 * minutes + 2 * math.sqrt(minutes)  # Prolific's rule
        optional = {"project": settings.project} if settings.project else {}
        if _has_weightings(settings.filters):
            optional["study_type"] = "QUOTA"
        return {
            "name": study.title_in(translator),
            "internal_name": ours["internal_name"],
            "description": translator.gettext(description) if description == DEFAULT_DESCRIPTION else description,
            "external_study_url": f"{link_to(self.log, self.name)}?{PLACEHOLDERS}",
            "prolific_id_option": "url_parameters",
            "total_available_places": batch["places"],
            "estimated_completion_time": minutes,
            "maximum_allowed_time": math.ceil(least_allowed + study.idle_minutes),  # so that our limit comes first
            "reward": batch["reward"],
            "completion_codes": [
                _code(ours["finished_code"], "COMPLETED", action="MANUALLY_REVIEW"),
                _code(ours["stopped_code"], "OTHER", action="REQUEST_RETURN", return_reason=self.return_reason),
                _code(ours["no_place_code"], "OTHER", action="REQUEST_RETURN", return_reason=NO_PLACE),
            ],
            "filters": settings.filters,
            "submissions_config": {"max_concurrent_submissions": batch["at_once"] or -1},
        } | optional


def follow_status(client: Prolific, study: str, status: str) -> None:
    """Make Prolific send people, or stop sending them, as a batch with this status needs."""
    there = client.study(study)["status"]
    if status == "open":
        if there == "PAUSED":
            client.transition(study, "START")
        elif there not in RECRUITING:
            verb = "publish" if there == "UNPUBLISHED" else "add-places"
            raise InputError(f"On Prolific this study is {there}. Open it with `crowdstage batch {verb}`.")
    elif there == "SCHEDULED":
        client.transition(study, "CANCEL_PUBLISH")
    elif there in ("ACTIVE", "PAUSED"):
        # Only a pause is documented to let those under way finish.
        if status == "closed" and not any(entry.status in UNDER_WAY for entry in client.submissions(study)):
            client.transition(study, "STOP")
        elif there == "ACTIVE":
            client.transition(study, "PAUSE")
    elif there not in ("UNPUBLISHED", "AWAITING REVIEW", "COMPLETED"):
        raise InputError(f"On Prolific this study is {there}, and cannot be stopped yet. Try again in a minute.")


def _has_weightings(filters: list[Json]) -> bool:
    return any(one.get("weightings") or _has_weightings(one.get("selected_filters") or []) for one in filters)


def _code(code: str, code_type: str, **action: str) -> Json:
    return {"code": code, "code_type": code_type, "actions": [action]}
