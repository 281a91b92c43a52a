import os

import pytest

from sharedtask import machine
from sharedtask.sandbox import backends
from stand_in_model import KEY, stand_in
from support import lacking


@pytest.fixture
def provider(monkeypatch):
    if reason := backends.obstacle("bubblewrap"):
        lacking(f"bubblewrap does not work: {reason}")
    monkeypatch.setattr("sharedtask.gateway.provider.PAUSES", (0.01, 0.01))
    with stand_in() as state:
        monkeypatch.setenv("SHAREDTASK_LLM_URL", state.url)
        monkeypatch.setenv("SHAREDTASK_LLM_KEY", KEY)
        machine.settle(os.environ)
        yield state
