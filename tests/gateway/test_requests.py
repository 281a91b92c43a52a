"""What the gateway passes to the provider."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharedtask.gateway.requests import CHAT, KEYS, CallRefusedError, checked

HELLO = {"model": "small", "messages": [{"role": "user", "content": "hello"}]}
ADDRESS = "https://example.org/a"


def chat(**more):
    return checked("/v1/chat/completions", json.dumps(HELLO | more).encode(), ["small"]).content


def with_part(part):
    return {"messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(
    "more",
    [
        {"model": "large"},
        {"model": "small:online"},
        {"store": True},
        {"metadata": {"a": "b"}},
        {"web_search_options": {}},
        {"plugins": [{"id": "web"}]},
        {"tools": [{"type": "web_search"}]},
        {"tool_choice": {"type": "web_search"}},
        {"response_format": {"type": "json_schema", "json_schema": {"schema": {"$ref": ADDRESS}}}},
        with_part({"type": "image_url", "image_url": {"url": ADDRESS}}),
        with_part({"type": "image_url", "image_url": ADDRESS}),
        with_part({"type": "text", "text": "a", "image_url": {"url": ADDRESS}}),
        with_part({"type": "file", "file": {"file_id": "a"}}),
        {"messages": [{"role": "user", "content": "a", "images": [ADDRESS]}]},
        {"n": 1000},
        {"max_tokens": -1},
        {"stream": "yes"},
        {"temperature": float("nan")},
    ],
)
def test_what_could_fetch_search_store_or_escape_the_meter_is_refused(more):
    with pytest.raises(CallRefusedError):
        chat(**more)


@pytest.mark.parametrize(
    "more",
    [
        {"temperature": 0, "seed": 1, "max_tokens": 5, "logprobs": True},
        {"tools": [{"type": "function", "function": {"parameters": {"$ref": "#/a"}}}], "tool_choice": "auto"},
        with_part({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}),
        with_part({"type": "text", "text": f"Read {ADDRESS}"}),
    ],
)
def test_an_ordinary_request_passes_as_it_is(more):
    assert chat(**more) == HELLO | more


def test_what_changes_no_reply_is_left_out():
    echoed = [{**HELLO["messages"][0], "audio": None, "annotations": []}]
    assert chat(store=False, user="me", stop=None, messages=echoed) == HELLO


@pytest.mark.parametrize(
    "path", ["/v1/files", "/v1/responses", "/v1/completions?a=b", "/v1/../v1/completions"]
)
def test_other_endpoints_are_refused(path):
    with pytest.raises(CallRefusedError, match="passes only"):
        checked(path, json.dumps(HELLO).encode(), ["small"])


WORDS = st.sampled_from(["type", "text", "content", "function", "image_url", "url", "$ref"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(KEYS[CHAT].split()), VALUES, max_size=2))
def test_any_json_is_passed_for_a_listed_model_or_refused(more):
    with suppress(CallRefusedError):
        assert chat(**more)["model"] == "small"
