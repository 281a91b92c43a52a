"""OpenID Connect, against a provider on loopback."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest

from live_site import Site, Visitor, text_of, toy_campaign


class Provider(BaseHTTPRequestHandler):
    def log_message(self, *details):
        pass

    def _send(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_GET(self):
        url = self.server.url
        if self.path == "/user":
            return self._send(self.server.claims)
        ends = {"authorization_endpoint": "/ask", "token_endpoint": "/token", "userinfo_endpoint": "/user"}
        return self._send({"issuer": url, "jwks_uri": f"{url}/keys"} | {k: url + v for k, v in ends.items()})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        if (sent["code"], proof.decode().rstrip("=")) != ("good", self.server.challenge):
            return self._send({"error": "invalid_grant"}, 400)
        claims = {**self.server.claims, "iss": self.server.url, "aud": "lab", "exp": time.time() + 60}
        return self._send({"access_token": "a", "id_token": jwt.encode(claims, "k" * 32)})


@pytest.fixture(scope="module")
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(tmp_path_factory, provider):
    settings = {"URL": provider.url, "CLIENT_ID": "lab", "SECRET": "hush", "NAME": "Campus"}
    variables = {f"SHAREDTASK_OIDC_{name}": value for name, value in settings.items()}
    root = toy_campaign(tmp_path_factory.mktemp("campaign"), {"dev": ""})
    with Site(root, no_proxy="127.0.0.1", **variables) as site:
        yield site


def come_back(person, provider, claims, code="good", **fields):
    asked = dict(parse_qsl(urlsplit(person.do("/login/own", **fields).headers["Location"]).query))
    provider.claims, provider.challenge = claims, asked["code_challenge"]
    return person.get(asked["redirect_uri"], params={"code": code, "state": asked["state"]})


def test_a_new_person_gets_an_account_and_returns_to_it(site, provider):
    claims = {"sub": "1", "name": "Ada Example", "email": "ada@example.org", "email_verified": True}
    assert "Continue with Campus" in Visitor(site).read("/login")
    for person in (Visitor(site), Visitor(site)):
        assert come_back(person, provider, claims).headers["Location"] == "/team"
        assert "Ada Example" in person.read("/account")
    assert site.organiser.read("/organiser/people").count("ada@example.org") == 1


def test_a_provider_that_gives_no_address_leads_to_a_form(site, provider):
    person = Visitor(site)
    form = come_back(person, provider, {"sub": "0000-0002", "given_name": "Bo"}).headers["Location"]
    assert "Finish your account" in person.read(form)
    person.do(form, name="Bo", email=person.email)
    assert person.email in person.read("/account")


def test_a_claimed_address_opens_no_account_until_its_owner_connects_it(site, provider):
    owner, claimant = site.organiser, Visitor(site)
    claims = {"sub": "3", "name": "Somebody", "email": owner.email, "email_verified": True}
    come_back(claimant, provider, claims)
    assert claimant.get("/organiser").status_code == 302
    come_back(owner, provider, claims, process="connect")
    come_back(claimant, provider, claims)
    assert claimant.get("/organiser").status_code == 200


def test_a_wrong_code_and_closed_registration_let_nobody_in(site, provider):
    person, claims = Visitor(site), {"sub": "4", "name": "Cy", "email": "cy@example.org"}
    assert "did not finish" in text_of(come_back(person, provider, claims, code="bad"))
    with site.edited('"open"', '"closed"'):
        assert "Registration is closed" in text_of(come_back(person, provider, claims))
    assert person.get("/account").status_code == 302
