"""Uploads that break off or stall, on a real server."""

import socket
from contextlib import ExitStack, closing

import httpx
import pytest

from live_site import Site, answer, toy_campaign
from support import wait_until, write


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = toy_campaign(tmp_path_factory.mktemp("campaign"), {"main": ""})
    write(root / "runs/.frozen/.draft-of-a-killed-release/freeze.json", "{")
    with Site(root) as site:
        yield site


def upload_of(team, files):
    form = {"task": "toy", "id": "mine"}
    request = httpx.Request(
        "POST", "http://127.0.0.1/", data=form, files=[("file", pair) for pair in files.items()]
    )
    headers = team.headers | {"Content-Type": request.headers["Content-Type"], "Idempotency-Key": "once"}
    return headers, request.read()


def opened(site, headers, length, sent, path="/api/v1/submissions"):
    connection = socket.create_connection(("127.0.0.1", site.port), timeout=30)
    lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", f"Content-Length: {length}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + sent)
    return closing(connection)


def left_behind(site):
    return list((site.root / "server/incoming").iterdir())


@pytest.mark.parametrize("declared", ["whole", "as sent"])
@pytest.mark.parametrize("lacking", [3, 300_000])
def test_an_upload_that_breaks_off_gets_no_receipt_and_its_retry_counts(site, lacking, declared):
    team = site.team()
    headers, body = upload_of(team, {"run.txt": answer(5), "notes.txt": "x" * 400_000})
    sent = body[:-lacking]
    with opened(site, headers, len(body if declared == "whole" else sent), sent) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert b" 400 " in connection.recv(1000)
    assert team.get("submissions").json() == [] and not left_behind(site)
    assert team.submit("main", answer(20), key="once")["scores"] == {"right": 1}


def test_stalled_senders_hold_up_nobody_and_leave_nothing(site):
    staller, other = site.team(), site.team()
    headers, body = upload_of(staller, {"run.txt": "x" * 400_000})
    with ExitStack() as stack:
        for _ in range(70):
            stack.enter_context(opened(site, headers, len(body), body[:150_000]))
            form = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={'a' * 32}"}
            stack.enter_context(opened(site, form, 1000, b"name=", "/login"))
        wait_until(lambda: len(left_behind(site)) == 70)
        assert other.submit("main")["state"] == "accepted"
        # They are all still there, so nothing waited for one of them to be given up.
        assert len(left_behind(site)) == 70
    wait_until(lambda: not left_behind(site))


def test_what_a_killed_release_left_is_removed(site):
    wait_until(lambda: not list((site.root / "runs/.frozen").glob(".draft*")))
