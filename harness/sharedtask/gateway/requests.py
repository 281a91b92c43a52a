"""Which requests may pass. Providers keep adding keys that fetch, search or store, so only known ones do."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sharedtask.errors import quote, some
from sharedtask.files import digest

CHAT, COMPLETIONS, EMBEDDINGS = "chat/completions", "completions", "embeddings"
LENGTH_KEYS = ("max_tokens", "max_completion_tokens")
_SAMPLING = (
    "model temperature top_p top_k min_p n stop seed max_tokens presence_penalty frequency_penalty "
    "repetition_penalty logit_bias logprobs stream stream_options"
)
KEYS = {
    CHAT: f"{_SAMPLING} messages max_completion_tokens top_logprobs response_format reasoning_effort "
    "verbosity tools tool_choice parallel_tool_calls functions function_call",
    COMPLETIONS: f"{_SAMPLING} prompt suffix echo best_of",
    EMBEDDINGS: "model input dimensions encoding_format",
}
MESSAGE_KEYS = "role content name refusal tool_calls tool_call_id function_call"
# A program that sends the model's own message back has these in it. They are no input.
ECHOED_KEYS = ("annotations", "reasoning", "reasoning_content", "parsed")
# They name the caller to the provider, and change no reply.
DROPPED_KEYS = ("user", "safety_identifier")
# A call is paid before it can be counted, so its size bounds how far a case can pass its budget.
MOST_COMPLETIONS = 128


class CallRefusedError(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    endpoint: str
    content: Mapping[str, Any]

    @property
    def key(self) -> str:
        return digest(self.endpoint, self.content)

    @property
    def model(self) -> str:
        return str(self.content["model"])


def _only(keys: str, given: object, what: str) -> dict[str, Any]:
    """Without the keys that are null."""
    if not isinstance(given, dict):
        raise CallRefusedError(f"{what} must be a JSON object.")
    found = {key: value for key, value in given.items() if value is not None}
    if others := [key for key in found if key not in keys.split()]:
        raise CallRefusedError(
            f"The gateway does not pass {some(others)}. {what} may have: {', '.join(keys.split())}."
        )
    return found


def _without(keys: Collection[str], given: object) -> object:
    return {key: given[key] for key in given if key not in keys} if isinstance(given, dict) else given


def _check_part(part: object) -> None:
    found = _only("type text refusal image_url", part, "A part of a message")
    kind = found.pop("type", None)
    if kind not in ("text", "refusal", "image_url") or list(found) != [kind]:
        raise CallRefusedError("A part of a message must be a text or an image_url.")
    if kind == "image_url":
        url = _only("url detail", found[kind], "An image_url").get("url")
        if not (isinstance(url, str) and url.startswith("data:")):
            raise CallRefusedError(
                "The gateway passes no address to fetch. Send the image itself, as a data: URL."
            )
    elif not isinstance(found[kind], str):
        raise CallRefusedError("A part's text must be a string.")


def _message(given: object) -> dict[str, Any]:
    message = _only(MESSAGE_KEYS, _without(ECHOED_KEYS, given), "A message")
    content = message.get("content", "")
    if not isinstance(content, str):
        for part in _list(content, "A message's content"):
            _check_part(part)
    return message


def _list(given: object, what: str) -> list[Any]:
    if not isinstance(given, list):
        raise CallRefusedError(f"{what} must be a list.")
    return given


def _references(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from (schema[key] for key in ("$ref", "$dynamicRef") if isinstance(schema.get(key), str))
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from _references(inner)


def _check_tools(content: Mapping[str, Any]) -> None:
    for tool in _list(content.get("tools", []), "tools"):
        if not isinstance(tool, dict) or tool.get("type") != "function":
            raise CallRefusedError(
                "The gateway passes only tools of type function, which your program runs itself."
            )
        _only("type function", tool, "A tool")
    choice = content.get("tool_choice", "auto")
    if (
        choice not in ("auto", "none", "required")
        and _only("type function", choice, "tool_choice").get("type") != "function"
    ):
        raise CallRefusedError("tool_choice may name only a function.")
    schemas = [content.get(key) for key in ("tools", "functions", "response_format")]
    if not all(reference.startswith("#") for reference in _references(schemas)):
        raise CallRefusedError("The gateway passes no address to fetch. A schema's $ref must start with #.")


def _texts(given: object, what: str) -> int:
    """How many there are. Each is a string, or a list of tokens' numbers."""

    def is_text(value: object) -> bool:
        return isinstance(value, str) or (
            isinstance(value, list) and all(type(each) is int for each in value)
        )

    if is_text(given):
        return 1
    if not (isinstance(given, list) and all(map(is_text, given))):
        raise CallRefusedError(f"{what} must be a text or a list of texts.")
    return len(given)


def _check_size(content: Mapping[str, Any], prompts: int) -> None:
    for key in ("n", "best_of", *LENGTH_KEYS):
        if type(content.get(key, 1)) is not int or content.get(key, 1) < 1:
            raise CallRefusedError(f"{key} must be a whole number from 1.")
    if prompts * max(content.get("n", 1), content.get("best_of", 1)) > MOST_COMPLETIONS:
        raise CallRefusedError(f"One call may ask for at most {MOST_COMPLETIONS} completions.")


def _content(endpoint: str, given: object) -> dict[str, Any]:
    if isinstance(given, dict) and given.get("store") is False:
        given = _without(["store"], given)
    content = _only(KEYS[endpoint], _without(DROPPED_KEYS, given), "The request")
    if type(content.get("stream", False)) is not bool:
        raise CallRefusedError("stream must be true or false.")
    _only("include_usage include_obfuscation", content.get("stream_options", {}), "stream_options")
    if endpoint == EMBEDDINGS:
        _texts(content.get("input"), "input")
    elif endpoint == COMPLETIONS:
        _check_size(content, _texts(content.get("prompt"), "prompt"))
    else:
        content["messages"] = [_message(each) for each in _list(content.get("messages"), "messages")]
        _check_tools(content)
        _check_size(content, 1)
    return content


def checked(path: str, body: bytes, models: Collection[str]) -> Request:
    """The provider gets this, written anew, and never the program's own bytes."""
    endpoint = path.removeprefix("/v1/")
    if endpoint not in KEYS:
        raise CallRefusedError("The gateway passes only chat completions, completions and embeddings.", 404)
    try:
        content = _content(endpoint, json.loads(body))
        json.dumps(content, allow_nan=False)
    except (ValueError, RecursionError):
        raise CallRefusedError("The request is not valid JSON.") from None
    if not isinstance(content.get("model"), str) or content["model"] not in models:
        asked = quote(content.get("model"))
        raise CallRefusedError(
            f"The task does not list the model {asked}. It lists: {some(models, 30)}.", 404
        )
    return Request(endpoint, content)
