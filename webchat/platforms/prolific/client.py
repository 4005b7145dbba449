"""Prolific's API: the requests, their paging, and which of them are safe to send twice."""

import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from dm.errors import InputError
from webchat.pay.money import units
from webchat.platforms.links import is_private_in_transit

TOKEN_VARIABLE, ADDRESS_VARIABLE = "PROLIFIC_TOKEN", "PROLIFIC_URL"
ADDRESS = "https://api.prolific.com"
PAGE_SIZE = 100
LONGEST_WAIT = 60  # seconds

Json = dict[str, Any]


class ProlificError(InputError):
    """A request that Prolific refused, or did not answer."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after

    @property
    def was_refused(self) -> bool:
        """Whether the request certainly had no effect. After a time-out or a server's error, nobody knows."""
        return self.status is not None and 400 <= self.status < 500 and self.status != 408

    @property
    def is_about_the_request(self) -> bool:
        """Whether other requests may still succeed, as they would not with a bad token or a spent rate limit."""
        return self.was_refused and self.status not in (401, 429)


class Submission(NamedTuple):
    """One participant's attempt at a study, as Prolific lists it."""

    id: str  # it opens the worker's session here, so it is never stored
    worker: str
    status: str
    code: str | None
    seconds: float | None
    return_requested: bool


def has_token() -> bool:
    """Whether the environment holds a token for Prolific."""
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


class Prolific:
    """A client of Prolific's API, with the token in PROLIFIC_TOKEN. Sums are in cents.

    Args:
        attempts: How often to try a request that is safe to repeat.
        timeout: Seconds to wait for each answer.

    Example:
        total = Prolific().quote(reward=240, places=20)
    """

    def __init__(self, attempts: int = 6, timeout: float = 30) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        self.address = (os.environ.get(ADDRESS_VARIABLE) or ADDRESS).rstrip("/")
        self.attempts, self.timeout = attempts, timeout
        self._http = requests.Session()  # paying a batch takes a request or two for each worker
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError(f"{TOKEN_VARIABLE} holds no token. Make an API token on Prolific, and export it as that.")
        if not is_private_in_transit(self.address):
            raise InputError(f"{ADDRESS_VARIABLE} must begin with https://, or the token would travel in the clear.")

    def balance(self, workspace: str) -> Json:
        """Fetch a workspace's currency and funds."""
        return self._call("GET", f"/workspaces/{_segment(workspace)}/balance/")

    def quote(self, reward: int, places: int) -> int:
        """Fetch the cost of some places, with fees and VAT."""
        body = {"reward": reward, "total_available_places": places}
        return round(float(self._call("POST", "/study-cost-calculator/", body)["total_cost"]))

    def studies(self) -> list[Json]:
        """List the account's studies."""
        return list(self._pages("/studies/", {}))

    def study(self, study: str) -> Json:
        """Fetch one study."""
        return self._call("GET", f"/studies/{_segment(study)}/")

    def create_study(self, fields: Json) -> Json:
        """Make a draft study."""
        return self._call("POST", "/studies/", fields, repeatable=False)

    def update_study(self, study: str, fields: Json) -> Json:
        """Change some of a study's fields."""
        return self._call("PATCH", f"/studies/{_segment(study)}/", fields)

    def transition(self, study: str, action: str) -> Json:
        """Publish, pause, start or stop a study, or cancel its scheduled publication."""
        return self._call("POST", f"/studies/{_segment(study)}/transition/", {"action": action}, repeatable=False)

    def submissions(self, study: str) -> list[Submission]:
        """List a study's submissions, the oldest first."""
        return [_submission(row) for row in self._pages("/submissions/", {"study": study, "ordering": "started_at"})]

    def submission(self, submission: str) -> Json:
        """Fetch one submission, with its bonuses."""
        return self._call("GET", f"/submissions/{_segment(submission)}/")

    def approve(self, submission: str) -> None:
        """Approve a submission, which pays its reward once, however often it is asked."""
        self._call("POST", f"/submissions/{_segment(submission)}/transition/", {"action": "APPROVE"})

    def request_return(self, submission: str, reason: str) -> None:
        """Ask a participant to return their submission."""
        path = f"/submissions/{_segment(submission)}/request-return/"
        self._call("POST", path, {"request_return_reasons": [reason]}, repeatable=False)

    def prepare_bonuses(self, study: str, amounts: Mapping[str, int]) -> Json:
        """Set up bonuses by submission, without paying them. Alone in this API, it sends whole units of currency."""
        lines = "\n".join(f"{submission},{units(amount)}" for submission, amount in amounts.items())
        return self._call("POST", "/submissions/bonus-payments/", {"study_id": study, "csv_bonuses": lines})

    def pay_bonuses(self, prepared: str) -> None:
        """Pay prepared bonuses. Sent twice, it pays twice, so it is never retried."""
        self._send("POST", f"/bulk-bonus-payments/{_segment(prepared)}/pay/")

    def _pages(self, path: str, query: Json) -> Iterator[Json]:
        """By number and not by the reply's link, so that the token goes nowhere else."""
        for number in count(1):
            page = self._call("GET", path, query=query | {"page": number, "page_size": PAGE_SIZE})
            yield from page["results"]
            if not ((page.get("_links") or {}).get("next") or {}).get("href"):
                return

    def _call(
        self, method: str, path: str, body: Json | None = None, query: Json | None = None, repeatable: bool = True
    ) -> Json:
        def may_pass(error: BaseException) -> bool:
            return isinstance(error, ProlificError) and (error.status == 429 or (repeatable and not error.was_refused))

        def attempt() -> Json:
            try:
                return dict(self._send(method, path, body, query).json())
            except (requests.JSONDecodeError, TypeError):
                raise ProlificError("Prolific's answer could not be read. Try again later.") from None

        stop = stop_after_attempt(self.attempts)
        return Retrying(retry=retry_if_exception(may_pass), wait=_pause, stop=stop, reraise=True)(attempt)

    def _send(self, method: str, path: str, body: Json | None = None, query: Json | None = None) -> requests.Response:
        url = f"{self.address}/api/v1{path}"
        try:
            response = self._http.request(
                method, url, params=query, json=body, auth=self._sign, timeout=self.timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            raise ProlificError(f"Prolific did not answer ({type(error).__name__}). Try again later.") from None
        if (status := response.status_code) < 300:
            return response
        detail = _detail(response).replace(self._token, "…")
        wait = response.headers.get("Retry-After", "")
        fix = f" Check {TOKEN_VARIABLE}." if status == 401 else ""
        raise ProlificError(
            f"Prolific answered {status}: {detail:.400}{fix}", status, int(wait) if wait.isdigit() else None
        )

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Token {self._token}"
        return request


def _pause(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return wait_exponential(multiplier=0.25)(state) if asked is None else min(asked, LONGEST_WAIT)


def _detail(response: requests.Response) -> str:
    """Errors come with a wrapper, without one, or not as JSON at all."""
    try:
        error = response.json()
    except requests.JSONDecodeError:
        return f"{response.reason}."
    for key in ("error", "detail"):
        error = error.get(key) or error if isinstance(error, dict) else error
    return f"{str(error).rstrip('.')}."


def _submission(row: Json) -> Submission:
    start, end = row.get("started_at"), row.get("completed_at")
    seconds = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() if start and end else None
    asked_back = bool(row.get("return_requested"))
    return Submission(row["id"], row["participant_id"], row["status"], row.get("study_code"), seconds, asked_back)


def _segment(name: str) -> str:
    return quote(name, safe="")
