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
from dm.errors import BotError, InputError
from dm.waiting import Deadline

T = TypeVar("T")

MAX_BYTES = 2**20
CONNECTIONS_KEPT = 256
LOOPBACK = ("127.0.0.1", "localhost", "::1")
NOT_TAKEN_IN = (429, 503)  # statuses which show that a request had no effect
_BACK_OFF = wait_random_exponential(0.5, max=4, min=0.2)


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|", name):  # the message leaves it out, since it may be the key itself
        raise ValueError('write the name of an environment variable in capitals, such as "MY_KEY", not the key.')
    return name


class EndpointSettings(BotSettings):
    key_variable: Annotated[str, AfterValidator(_variable)] = ""
    retries: Annotated[int, Field(ge=0, le=10)] = 2


class _Passing(BotError):
    """A failure after which the request may be sent again."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Endpoint:
    def __init__(self, url: str, path: str, settings: EndpointSettings, is_repeatable: bool) -> None:
        """`url` may already end in `path`. A request `is_repeatable` if the bot is unharmed by getting it twice."""
        self.host = _host_of(url)
        self.url, self.retries = url.rstrip("/").removesuffix(path) + path, settings.retries
        self.variable, self._is_key_needed = settings.key_variable, bool(settings.key_variable)
        self._is_repeatable, self._session = is_repeatable, _Session(self.host, keeps_alive=is_repeatable)
        self._passing: Collection[int] = (408, 409, 429, *range(500, 600)) if is_repeatable else NOT_TAKEN_IN

    def key(self) -> str:
        if not (key := read_key(self.variable)) and self._is_key_needed:
            raise InputError(f"{self.variable} is not set. Set it to the key for {self.host}, or remove key_variable.")
        return key

    def post(self, body: object, shape: TypeAdapter[T], deadline: Deadline) -> T:
        def pause(state: RetryCallState) -> float:
            failure = state.outcome and state.outcome.exception()
            assert isinstance(failure, _Passing)
            if (seconds := max(failure.retry_after, _BACK_OFF(state))) >= deadline.left():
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
        if response.status_code in self._passing:
            raise _Passing(self._refusal(response.status_code, answer), _retry_after(response))
        if response.status_code != HTTPStatus.OK:
            raise BotError(self._refusal(response.status_code, answer))
        if answer is None:
            raise BotError(f"{self.url} did not answer in JSON. Check the url.")
        return answer

    def _exchange(self, body: object, key: str, deadline: Deadline) -> tuple[requests.Response, bytes]:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers.update({"Authorization": f"Bearer {key}"} if key else {})
            return request

        with self._session.post(self.url, json=body, auth=sign, timeout=deadline.left(), stream=True) as response:
            content = b""
            for chunk in response.iter_content(2**14):
                deadline.left()
                if len(content := content + chunk) > MAX_BYTES:
                    raise BotError(f"Its answer is over {MAX_BYTES:,} bytes.")
            return response, content

    def _refusal(self, status: int, answer: Any) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):  # these tend to quote a part of the key
            advice = f"Check the key in {self.variable}." if self.variable else "Name its key with key_variable."
        elif status in range(300, 400):
            advice = "Redirects are not followed, so give the final address as the url."
        else:
            error = answer.get("error") if isinstance(answer, dict) else None
            advice = f"{(error.get('message') if isinstance(error, dict) else error) or ''!s:.300}"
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
    if "@" in parts.netloc or parts.query or parts.fragment:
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
