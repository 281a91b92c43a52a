"""The organiser's OpenAI-compatible server. Its address and key appear in nothing that leaves this module."""

import json
import logging
import random
import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx

from sharedtask.errors import SetupError
from sharedtask.gateway.records import EVENTS, Reply
from sharedtask.gateway.requests import CHAT, LENGTH_KEYS, Request

URL, KEY = "SHAREDTASK_LLM_URL", "SHAREDTASK_LLM_KEY"
PAUSES = (0.5, 1, 2, 4, 8)
LONGEST_PAUSE = 60
TIMEOUT = httpx.Timeout(300, connect=10)
# What a provider answers to a request that is too long or malformed, which is the program's own affair.
BAD_REQUESTS = (400, 413, 422)
PASSING = (408, 409, 425, 429)
# A shorter key is a placeholder, such as "none", that a reply may hold as a word.
SHORTEST_SECRET = 8
HIDDEN = "[hidden]"
# It would log each request's address.
logging.getLogger("httpx").setLevel(logging.WARNING)


class _PassingError(Exception):
    """A fault that another try may not meet."""

    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


def fault(what: str) -> SetupError:
    return SetupError(f"The language model's provider {what}. That is no fault of the team's.")


def _tokens(objects: Sequence[Any]) -> dict[str, int]:
    """A stream has its count near its end."""
    for usage in (each.get("usage") for each in reversed(objects)):
        if isinstance(usage, dict) and type(given := usage.get("prompt_tokens")) is int:
            # Some providers count a model's reasoning only in the total.
            total = max(int(usage.get("total_tokens") or 0), given + int(usage.get("completion_tokens") or 0))
            return {"input_tokens": given, "output_tokens": total - given}
    raise fault("gave a reply with no count of its tokens (`usage`), so the budget cannot be kept")


def _objects(texts: Sequence[str]) -> list[dict[str, Any]]:
    try:
        objects = [json.loads(text) for text in texts]
    except ValueError:
        raise _PassingError("gave a reply that is not JSON") from None
    if not all(isinstance(each, dict) and not each.get("error") for each in objects):
        raise _PassingError("reported an error in its reply")
    return objects


def _stream(text: str, wants_usage: bool) -> Reply:
    lines = [
        line.removeprefix("data:").strip() for line in re.split("[\r\n]", text) if line.startswith("data:")
    ]
    chunks = _objects([line for line in lines if line != "[DONE]"])
    if "[DONE]" not in lines and not any(chunk.get("usage") for chunk in chunks):
        raise _PassingError("broke a stream off")
    # A program that did not ask for the count expects a choice in every chunk.
    shown = [json.dumps(chunk) for chunk in chunks if wants_usage or chunk.get("choices")]
    events = "".join(f"data: {each}\n\n" for each in (*shown, "[DONE]"))
    return Reply(media_type=EVENTS, text=events, **_tokens(chunks))


def _asked_pause(response: httpx.Response) -> float:
    with suppress(ValueError):
        return min(LONGEST_PAUSE, float(response.headers.get("Retry-After", "")))
    return 0


class Provider:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._address = variables.get(URL, "").strip().rstrip("/")
        self._key = variables.get(KEY, "").strip()
        self._http: httpx.Client | None = None
        self._opening = threading.Lock()
        self._closed = threading.Event()
        self.lost_seconds = 0.0
        """Spent on tries that failed, and between them."""

    @property
    def obstacle(self) -> str | None:
        if not self._address:
            return f"{URL} is not set"
        with suppress(httpx.InvalidURL):
            url = httpx.URL(self._address)
            if url.scheme in ("http", "https") and url.host:
                return None if self._key.isascii() and self._key.isprintable() else f"{KEY} is not a key"
        return f"{URL} is not an address like https://api.openai.com/v1"

    def _client(self) -> httpx.Client:
        if self.obstacle:
            raise SetupError(f"A language model was called, but {self.obstacle}. See docs/models.md.")
        with self._opening:
            if self._http is None:
                url = httpx.URL(self._address)
                self._http = httpx.Client(
                    headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                    base_url=url.copy_with(path="/v1") if url.path == "/" else url,
                    timeout=TIMEOUT,
                )
            return self._http

    def stop_trying(self) -> None:
        self._closed.set()

    def close(self) -> None:
        self.stop_trying()
        if self._http:
            self._http.close()

    def ask(self, request: Request, tokens_left: int) -> Reply:
        """Raises `SetupError` for a fault that lasts."""
        pauses = iter(PAUSES)
        while True:
            started = time.monotonic()
            try:
                return self._try(request, tokens_left)
            except _PassingError as error:
                pause = next(pauses, None)
                # At random, so that calls that failed together do not come back together.
                gives_up = pause is None or self._closed.wait(
                    max(error.pause, pause * random.uniform(1, 1.25))
                )
                self.lost_seconds += time.monotonic() - started
                if gives_up:
                    raise fault(f"{error}, also when it was asked again") from None

    def _body(self, request: Request, tokens_left: int) -> dict[str, Any]:
        body = dict(request.content)
        # A reply that this cuts short has passed the budget, since its prompt counts too.
        body |= {key: min(body[key], max(1, tokens_left)) for key in LENGTH_KEYS if key in body}
        if body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        # OpenAI may keep a chat unasked, and other servers refuse this key.
        if request.endpoint == CHAT and httpx.URL(self._address).host == "api.openai.com":
            body["store"] = False
        return body

    def _try(self, request: Request, tokens_left: int) -> Reply:
        body = json.dumps(self._body(request, tokens_left))
        try:
            response = self._client().post(
                request.endpoint, content=body, headers={"Content-Type": "application/json"}
            )
        except httpx.HTTPError as error:
            raise _PassingError(f"did not answer ({type(error).__name__})") from None
        status = response.status_code
        if status in BAD_REQUESTS:
            return self._refusal(response)
        if status in PASSING or response.is_server_error:
            raise _PassingError(f"answered with status {status}", _asked_pause(response))
        if not response.is_success:
            raise fault(f"answered with status {status}. Check {URL}, {KEY} and the names in language_models")
        secrets = [each for each in (self._address, self._key) if len(each) >= SHORTEST_SECRET]
        text = _without(secrets, response.text)
        if request.content.get("stream"):
            return _stream(text, bool(request.content.get("stream_options", {}).get("include_usage")))
        return Reply(text=text, **_tokens(_objects([text])))

    def _refusal(self, response: httpx.Response) -> Reply:
        message, code = response.text, None
        with suppress(ValueError, KeyError, TypeError):
            error = response.json()["error"]
            message, code = str(error["message"]), error.get("code")
        # Google's server refuses a key as a bad request.
        if re.search(r"(?i)\bapi[ _]key\b", message):
            raise fault(f"refused the key in {KEY}")
        # Some do the same with an account that has run out of money.
        if re.search(
            r"(?i)credit balance|billing|insufficient[ _](quota|funds|credits)", f"{message} {code}"
        ):
            raise fault("says that the account has no credit")
        url = httpx.URL(self._address)
        secrets = [self._address, self._key, url.netloc.decode(), url.host, url.password]
        code = _without(secrets, code) if isinstance(code, str) else None
        return Reply.error(response.status_code, _without(secrets, message)[:2000], code)


def _without(secrets: Sequence[str], text: str) -> str:
    for secret in filter(None, secrets):
        text = text.replace(secret, HIDDEN)
    return text
