"""A bot's HTTP address: its key, retries, and the limits on what it may send back."""

import re
import time
from collections.abc import Collection
from contextlib import suppress
from http import HTTPStatus
from http.cookiejar import DefaultCookiePolicy
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from pydantic_core import from_json
from requests.adapters import HTTPAdapter
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential
from urllib3.exceptions import InvalidHeader, NewConnectionError
from urllib3.util import Retry

from dm.bots.base import BotSettings
from dm.bots.keys import read_key, without
from dm.bots.refusals import ServerError, error_in
from dm.errors import BotError, InputError
from dm.waiting import Deadline

T = TypeVar("T")

MAX_BYTES = 2**20
CONNECTIONS_KEPT = 256
LOOPBACK = ("127.0.0.1", "localhost", "::1")
NOT_TAKEN_IN = (429, 503)  # statuses which show that a request had no effect
_API_VERSION = re.compile(r"api-version=(\d{4}-\d\d-\d\d(-preview)?|preview|v1)")  # Azure's, and no secret
_OF_A_KEY = re.compile(r"key|token|bearer|credential|sk-|\*\*", re.IGNORECASE)
_BACK_OFF = wait_random_exponential(0.5, max=4, min=0.2)


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|", name):  # the message leaves it out, since it may be the key itself
        raise ValueError('write the name of an environment variable in capitals, such as "MY_KEY", not the key.')
    return name


class EndpointSettings(BotSettings):
    """The settings of anything that is reached over HTTP."""

    key_variable: Annotated[str, AfterValidator(_variable)] = ""
    retries: Annotated[int, Field(ge=0, le=10)] = 2


class _Passing(BotError):
    """A failure after which the request may be sent again."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(_Passing):
    """The server has answered 429."""


class Endpoint:
    """An address that takes and gives JSON."""

    def __init__(self, url: str, path: str, settings: EndpointSettings, is_repeatable: bool) -> None:
        """`url` may already end in `path`. A request `is_repeatable` if the bot is unharmed by getting it twice."""
        self.host = _host_of(url)
        address, _, self._query = url.partition("?")
        self.url, self.retries = address.rstrip("/").removesuffix(path) + path, settings.retries
        self._is_azure_deployment = "/openai/deployments/" in self.url
        if self._is_azure_deployment and not self._query:
            raise InputError("url is an Azure deployment with no version. Add one, such as ?api-version=2024-10-21.")
        self.variable, self._is_key_needed = settings.key_variable, bool(settings.key_variable)
        self._is_repeatable, self._session = is_repeatable, _Session(self.host, keeps_alive=is_repeatable)
        self.retries_rate_limits = True  # if not, they are the caller's to wait out
        self._passing: Collection[int] = (408, 409, 429, *range(500, 600)) if is_repeatable else NOT_TAKEN_IN

    def key(self) -> str:
        """Read the key from the environment, or raise an InputError if one is named and not set."""
        if not (key := read_key(self.variable)) and self._is_key_needed:
            raise InputError(f"{self.variable} is not set. Set it to the key for {self.host}, or remove key_variable.")
        return key

    def post(self, body: object, shape: TypeAdapter[T], deadline: Deadline) -> T:
        """Send a request, with retries, and give the answer in this shape, or raise a BotError."""

        def pause(state: RetryCallState) -> float:
            failure = state.outcome and state.outcome.exception()
            assert isinstance(failure, _Passing)
            if (seconds := max(failure.retry_after, _BACK_OFF(state))) >= deadline.left():
                raise failure
            if isinstance(failure, RateLimited) and not self.retries_rate_limits:
                raise failure
            return seconds

        attempts = stop_after_attempt(1 + self.retries)
        retrying = Retrying(time.sleep, attempts, pause, retry_if_exception_type(_Passing), reraise=True)
        answer = deadline.run(lambda: retrying(self._attempt, body, deadline))
        try:
            return shape.validate_python(answer)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"])) or "the answer"
            raise BotError(f"Its answer is not in the protocol's form ({where}: {problem['msg']}).") from None

    def _attempt(self, body: object, deadline: Deadline) -> Any:
        key = self.key()
        try:
            response, content = self._exchange(body, key, deadline)
        except requests.Timeout:
            raise deadline.missed() from None
        except requests.RequestException as error:  # its own message could quote the request, or the answer
            was_not_sent = isinstance(getattr(next(iter(error.args), None), "reason", None), NewConnectionError)
            failure = _Passing if was_not_sent or self._is_repeatable else BotError
            raise failure(f"The connection to {self.url} failed ({type(error).__name__}). Is it running?") from None
        answer = None
        with suppress(ValueError):
            answer = without([key], from_json(content))
        status, stated = response.status_code, error_in(answer)
        if status == HTTPStatus.OK and stated:
            status = stated.status or status
        if status in self._passing:
            failure = RateLimited if status == HTTPStatus.TOO_MANY_REQUESTS else _Passing
            raise failure(self._refusal(status, stated, answer), _retry_after(response))
        if status != HTTPStatus.OK or stated:
            raise BotError(self._refusal(status, stated, answer))
        if answer is None:
            raise BotError(f"{self.url} did not answer in JSON. Check the url.")
        return answer

    def _exchange(self, body: object, key: str, deadline: Deadline) -> tuple[requests.Response, bytes]:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if key:
                header = {"api-key": key} if self._is_azure_deployment else {"Authorization": f"Bearer {key}"}
                request.headers.update(header)
            return request

        url = f"{self.url}?{self._query}" if self._query else self.url
        with self._session.post(url, json=body, auth=sign, timeout=deadline.left(), stream=True) as response:
            content = b""
            for chunk in response.iter_content(2**14):
                deadline.left()
                if len(content := content + chunk) > MAX_BYTES:
                    raise BotError(f"Its answer is over {MAX_BYTES:,} bytes.")
            return response, content

    def _refusal(self, status: int, stated: ServerError | None, answer: Any) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            advice = f"Check the key in {self.variable}." if self.variable else "Name its key with key_variable."
            # One that speaks of the key tends to quote a part of it. Others give a reason, such as moderation.
            if status == HTTPStatus.FORBIDDEN and stated and not _OF_A_KEY.search(stated.cause):
                advice = stated.cause
        elif status in range(300, 400):
            advice = "Redirects are not followed, so give the final address as the url."
        else:
            stated = stated or error_in({"error": answer})  # Mistral's has no wrapper
            advice = stated.explained() if stated else ""
        return f"{self.url} answered {status}. {advice}".strip()


class _Session(requests.Session):
    """Shared by all of a bot's dialogues. A connection that is kept alive may be lost just as a request is sent."""

    def __init__(self, host: str, keeps_alive: bool) -> None:
        super().__init__()
        self.trust_env = host not in LOOPBACK  # a proxy cannot reach this machine's loopback
        self.headers["Connection"] = "keep-alive" if keeps_alive else "close"
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(pool_maxsize=CONNECTIONS_KEPT))

    def get_redirect_target(self, resp: requests.Response) -> None:
        """The worker's words and the key go to the study's address, and to no other."""


def _host_of(url: str) -> str:
    """The messages leave the address out, since it may hold a key."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        is_sound = False
    if not (is_sound and parts.hostname):
        raise InputError("url is not a web address. Write one such as http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc or parts.fragment or (parts.query and not _API_VERSION.fullmatch(parts.query)):
        raise InputError(
            "url has a password or a query, which the log would keep. Remove it, and name a key with key_variable."
        )
    return parts.hostname


def _retry_after(response: requests.Response) -> float:
    header = response.headers.get("Retry-After", "0")
    with suppress(ValueError):
        return float(response.headers.get("Retry-After-Ms", "")) / 1000
    with suppress(ValueError):
        return float(header)
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(header)  # a date
    return 0
