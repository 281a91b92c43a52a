import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sharedtask import Campaign, machine
from sharedtask.sandbox import backends
from support import lacking

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
REAL_DATA = os.environ.get("SHAREDTASK_DATA") and Path(os.environ["SHAREDTASK_DATA"]).resolve()


def pytest_configure():
    # Each worker has a cache of its own, so their sandboxes would otherwise all choose the same CPUs.
    if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
        usable = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [usable[int(worker.removeprefix("gw")) % len(usable)]])


def pytest_make_parametrize_id(val, argname):
    # Every worker must give a test the same name, and an archive's bytes hold the time at which it was made.
    return argname if isinstance(val, bytes) else None


def pytest_itemcollected(item):
    if "real_data" in item.fixturenames:
        item.add_marker("real_data")


@pytest.fixture(scope="session", autouse=True)
def _nothing_of_the_users(tmp_path_factory):
    """No test sees the user's cache, data, store or D-Wave account."""
    home = tmp_path_factory.mktemp("user")
    (home / "dwave.conf").write_text("[defaults]\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("SHAREDTASK_", "DWAVE_"))]:
            patch.delenv(name)
        patch.setenv("SHAREDTASK_CACHE", str(home / "cache"))
        patch.setenv("SHAREDTASK_DATA", str(home / "no-data"))
        patch.setenv("IR_DATASETS_HOME", str(home / "ir_datasets"))
        patch.setenv("DWAVE_CONFIG_FILE", str(home / "dwave.conf"))
        patch.setenv("DWAVE_API_ENDPOINT", "http://127.0.0.1:9/")
        for name in ("COLUMNS", "MAKEFLAGS", "MAKELEVEL", "task", "flags"):
            patch.delenv(name, raising=False)
        patch.setenv("no_proxy", "127.0.0.1")
        patch.chdir(home)
        machine.settle(os.environ)
        yield


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine.settle(os.environ)


@pytest.fixture(scope="session")
def real_data():
    if not (REAL_DATA and REAL_DATA.is_dir()):
        lacking("SHAREDTASK_DATA names no folder with the real datasets")
    return REAL_DATA


@pytest.fixture
def bubblewrap():
    """Only this sandbox has Codabench's folder /app."""
    if reason := backends.obstacle("bubblewrap"):
        lacking(reason)


@pytest.fixture
def campaign(tmp_path):
    return Campaign(tmp_path / "runs", tmp_path / "data")


@pytest.fixture
def real_campaign(tmp_path, real_data):
    return Campaign(tmp_path / "runs", real_data)


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    # Imported here, since Ocean takes seconds to load.
    from dwave_mock import mock_service

    with mock_service(monkeypatch, tmp_path) as state:
        yield state
