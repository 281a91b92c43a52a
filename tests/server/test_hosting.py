"""The files in deploy/, and the set-ups of docs/hosting.md."""

import email
import email.policy
import getpass
import os
import re
import socket
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from live_site import PASSWORD, Site, Visitor, answer, answering, shell_program, toy_campaign
from support import ROOT, tool, wait_until, write


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def manage(root, *arguments):
    command = [sys.executable, "-m", "sharedtask.server", *arguments]
    # An earlier test's QuickSite sets this, and Django's checks forbid it.
    variables = os.environ | {"DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    return subprocess.check_output(command, cwd=root, env=variables, text=True)


def certify(folder):
    """Makes the folder, with a key and a certificate of our own for loopback."""
    folder.mkdir()
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run([tool("openssl"), *request], cwd=folder, check=True, capture_output=True)


@contextmanager
def nginx(folder, port, behind, plain_port=None):
    """The shipped file, on loopback, with a certificate of our own. Gives that certificate."""
    certify(folder)
    server = re.sub(r"listen \[::\].*", "", (ROOT / "deploy/nginx.conf").read_text())
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/var/www/html", str(folder))
    server = server.replace("listen 80", f"listen 127.0.0.1:{plain_port or free_port()}")
    server = server.replace("/etc/letsencrypt/live/lab.example.org", str(folder))
    server = server.replace("http://127.0.0.1:8000", behind)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    own_files = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    top = f"daemon off; user {getpass.getuser()}; pid {folder}/pid; events {{}}"
    settings = write(folder / "nginx.conf", f"{top} http {{ access_log off; {own_files} {server} }}")
    subprocess.run([tool("nginx"), "-t", "-e", folder / "log", "-c", settings], check=True)
    (folder / "pid").unlink(missing_ok=True)
    with subprocess.Popen([tool("nginx"), "-e", folder / "log", "-c", settings]) as process:
        try:
            wait_until((folder / "pid").exists)
            yield folder / "fullchain.pem"
        finally:
            process.terminate()


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def link(self, address, start):
        words = (word for mail in self if mail["To"] == address for word in mail.get_content().split())
        return next((word for word in words if word.startswith(start)), None)


def test_a_site_behind_nginx_with_tls_and_mail(tmp_path):
    root = toy_campaign(tmp_path / "campaign", {"dev": ""}, top='[limits]\nupload = "5 MB"')
    mailbox, port = Mailbox(), free_port()
    smtp, url = Controller(mailbox, hostname="127.0.0.1", port=free_port()), f"https://127.0.0.1:{port}"
    smtp.start()
    try:
        with (
            Site(root, "--url", url, SHAREDTASK_SMTP=f"smtp://127.0.0.1:{smtp.port}") as site,
            nginx(tmp_path / "nginx", port, site.url) as certificate,
        ):
            assert "no issues" in manage(root, "check", "--deploy", "--fail-level", "WARNING")
            assert site.http.get("/login").headers["Location"] == f"{url}/login"
            site.url, site.tls = url, ssl.create_default_context(cafile=certificate)
            person = Visitor(site).sign_up()
            assert all(cookie.secure for cookie in person.http.cookies.jar)
            assert "max-age=31536000" in person.get("/").headers["Strict-Transport-Security"]
            person.do("/team", name="Owls")
            site.organiser.do("/organiser/teams/1", act="approve")
            person.do("/team/invite", email="friend@example.org")
            Visitor(site).do("/password/forgotten", email=person.email)
            invitation = wait_until(lambda: mailbox.link("friend@example.org", f"{url}/join/"))
            reset = wait_until(lambda: mailbox.link(person.email, f"{url}/password/"))
            assert "Team Owls" in Visitor(site).sign_up(invitation).read("/team")

            token = person.new_token()
            client = {"SHAREDTASK_SERVER": url, "SHAREDTASK_TOKEN": token, "SSL_CERT_FILE": str(certificate)}
            sent = site.command("submit", "toy", write("run.txt", answer(15)), "--id", "a", **client)
            assert "right 0.7500" in sent.stdout
            large = site.command("submit", "toy", write("big", "x" * 10**7), "--id", "b", code=1, **client)
            assert "at most 5,000,000 bytes" in large.stderr
            guest = Visitor(site)
            form = guest.get(reset).headers["Location"]
            guest.do(form, password1=f"new {PASSWORD}", password2=f"new {PASSWORD}")
    finally:
        smtp.stop()


DELIVERS = """
from sharedtask.server.processes.starting import open_database
from sharedtask.server.setup import Setup
open_database(Setup(url="http://127.0.0.1"))
import os
from sharedtask.server import mail
from sharedtask.server.models import Mail
Mail.objects.create(address="ann@example.org", subject="Grüße", text="A secret link")
mail.deliver_next()
print(Mail.objects.get().failure)
os.environ["SSL_CERT_FILE"] = "tls/fullchain.pem"
Mail.objects.update(due="2001-01-01T00:00Z")
mail.deliver_next()
print(Mail.objects.count(), "left")
"""


@pytest.mark.filterwarnings("ignore:.*(AUTH|login_data)")
@pytest.mark.parametrize("scheme", ["smtp+starttls", "smtps"])
def test_mail_is_encrypted_and_waits_while_the_servers_certificate_is_not_trusted(tmp_path, scheme):
    certify(tmp_path / "tls")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "tls/fullchain.pem", tmp_path / "tls/privkey.pem")
    mailbox, logins = Mailbox(), []

    def authenticator(server, session, envelope, mechanism, given):
        logins.append((given.login, given.password, bool(server.transport.get_extra_info("ssl_object"))))
        return AuthResult(success=True)

    how = {"ssl_context" if scheme == "smtps" else "tls_context": context, "auth_require_tls": False}
    smtp = Controller(mailbox, hostname="127.0.0.1", port=free_port(), authenticator=authenticator, **how)
    smtp.start()
    try:
        address = f"{scheme}://me%40lab.org:p%2Fw%3A@127.0.0.1:{smtp.port}"
        variables = Site(tmp_path, SHAREDTASK_SMTP=address).variables
        said = subprocess.check_output(
            [sys.executable, "-c", DELIVERS], cwd=tmp_path, env=variables, text=True
        )
    finally:
        smtp.stop()
    assert "CERTIFICATE_VERIFY_FAILED" in said and said.endswith("0 left\n")
    assert logins == [(b"me@lab.org", b"p/w:", True)]
    assert [(mail["To"], mail["Subject"]) for mail in mailbox] == [("ann@example.org", "Grüße")]


def test_nginx_sends_port_80_to_https_but_for_certbot(tmp_path):
    plain = free_port()
    with nginx(tmp_path / "nginx", free_port(), "http://127.0.0.1:1", plain):
        write(tmp_path / "nginx/.well-known/acme-challenge/token", "proof")
        with httpx.Client(base_url=f"http://127.0.0.1:{plain}", trust_env=False) as client:
            assert client.get("/team?a=1").headers["Location"] == "https://lab.example.org/team?a=1"
            assert client.get("/.well-known/acme-challenge/token").text == "proof"


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    def complaints(text):
        unit = write(
            tmp_path / "sharedtask.service",
            text.replace("/home/lab/env/bin", str(Path(sys.executable).parent)),
        )
        done = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
        # It only warns of an unknown key, and also speaks of this machine's other units.
        return done.returncode, [line for line in done.stderr.splitlines() if "sharedtask" in line]

    text = (ROOT / "deploy/sharedtask.service").read_text()
    assert complaints(text) == (0, [])
    assert complaints(text.replace("Delegate=", "Delegat="))[1]
    assert {"Delegate=yes", "RestartSec=5", "StartLimitIntervalSec=0"} <= set(text.splitlines())
    assert re.search(r"^After=.*postgresql.service", text, re.M)


@pytest.mark.slow
def test_an_older_database_is_migrated_and_a_newer_one_is_refused(tmp_path):
    site = Site(toy_campaign(tmp_path / "campaign", {"dev": ""}))
    (team,) = site.teams("Early")
    manage(site.root, "migrate", "sessions", "zero")
    with site:
        assert team.submit("dev")["state"] == "accepted" and "Early" in site.organiser.read(
            "/organiser/teams"
        )
    with closing(sqlite3.connect(site.root / "server/database.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'server', '9999_later', '2100-01-01')")
    assert "later sharedtask" in site.command("serve", "--port", "0", code=2).stderr


@pytest.mark.slow
def test_without_a_sandbox_no_program_runs(tmp_path):
    root = toy_campaign(tmp_path / "campaign", {"dev": 'accepts = ["program"]'})
    with Site(root, SHAREDTASK_SANDBOX="none") as site:
        assert site.team().submit("dev", shell_program(f"touch {tmp_path}/ran"))["state"] == "error"
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_workers_hand_files_and_programs_to_dask(tmp_path):
    root = toy_campaign(tmp_path / "campaign", {"dev": 'accepts = ["file", "program"]'})
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{free_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen([*dask, "scheduler", *local, "--port", address.rpartition(":")[2]])
    worker = subprocess.Popen([*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"])
    try:
        with Site(root, "--scheduler", address) as site:
            team = site.team()
            assert team.submit("dev", shell_program(answering(answer(4))))["scores"] == {"right": 0.2}
            with site.held_up(team, "dev") as receipt:
                # Only if the scorer runs there can stopping Dask's worker stop it.
                worker.kill()
            with pytest.raises(AssertionError):
                wait_until(lambda: team.read(receipt)["state"] != "running", seconds=2)
            worker = subprocess.Popen(worker.args)
            assert team.ended(receipt)["scores"] == {"right": 1}
    finally:
        for process in (worker, scheduler):
            process.kill()
            process.wait()


@pytest.mark.slow
def test_without_settings_the_bundled_tasks_are_served_and_only_embedded_input(tmp_path):
    write("campaign/tasks/qrels.txt", "1 0 a 1\n")
    write(
        "campaign/tasks/own.toml",
        'id = "own"\nkind = "trec-run"\nmeasures = ["AP"]\n[datasets.d]\nqrels = "qrels.txt"',
    )
    with Site(tmp_path / "campaign") as site:
        (team,) = site.teams("Red")
        assert {"1A", "trec", "own"} <= {limit["task"] for limit in team.get("me").json()["limits"]}
        assert site.organiser.get("/input/open/own/d").status_code == 403
        assert team.submit(None, "1 Q0 a 1 1.0 x\n", task="own")["scores"]["AP"] == 1
        folds = {f"{fold}_SA_mine.txt": "".join(f"{row}\n" for row in range(30)) for fold in range(5)}
        partial = team.submit(None, dict(list(folds.items())[:4]), task="instances")
        assert partial["state"] == "invalid" and "no file for case 4" in partial["message"]
        whole = team.submit(None, folds, task="instances", id="all")
        assert (whole["state"], whole["run"]) == ("accepted", "SA_Red_all")
        assert site.organiser.get(f"/input/open/instances/{whole['dataset']}").status_code == 200
        assert list(site.root.glob("runs/instances/*/.exported"))
        site.release("open", task="own")
        assert httpx.get(f"{site.url}/leaderboards/open/own/d", trust_env=False).status_code == 200
