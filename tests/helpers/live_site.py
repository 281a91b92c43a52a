"""A real `sharedtask serve` for the server's tests, and the people who use it."""

import html
import io
import itertools
import os
import re
import shutil
import subprocess
import sys
import uuid
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from support import COMMAND, lacking, wait_until, write

# Read now, since the tests run without the user's variables.
POSTGRES = os.environ.get("SHAREDTASK_TEST_POSTGRES")
PASSWORD = "a long walk by the river"
ITEMS = 20
TRUTH = [f"TRUTH{number}" for number in range(ITEMS)]
ADD_TEAMS = """
import sys
from sharedtask.server.processes.starting import add_team
for name in sys.argv[1:]:
    print(add_team(name))
"""
_numbers = itertools.count()


def answer(right=ITEMS, order=""):
    """A run file with the first `right` items right, or else with those in the collection `right`."""
    chosen = range(right) if isinstance(right, int) else right
    words = [word if number in chosen else "wrong" for number, word in enumerate(TRUTH)]
    return "\n".join([f"# {order}", *words] if order else words) + "\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def shell_program(script):
    manifest = 'command = ["sh", "main.sh"]\n'
    return {"program.zip": zipped({"mine/program.toml": manifest, "mine/main.sh": script})}


def answering(text):
    """A line of shell that writes this answer."""
    return f"printf '{text}' > \"$SHAREDTASK_OUTPUT/answer.txt\"\n"


def toy_campaign(root, phases, top='registration = "open"'):
    """Each phase gets the dataset of its own name, unless its settings name its tasks."""
    shutil.copyfile(Path(__file__).with_name("toy_kind.py"), write(root / "tasks/toy.py", ""))
    spec = 'id = "toy"\ntitle = "Guess the words"\nkind = "toy.py:Toy"\nmeasures = ["right"]\n'
    spec += "[budget]\ncores = 1\nwall_seconds = 60\n"
    settings = f'title = "Toy lab"\n{top}\n'
    for name, lines in phases.items():
        settings += f'\n[[phases]]\nname = "{name}"\n{lines}\n'
        if "tasks =" not in lines:
            settings += f'tasks = ["toy/{name}"]\n'
            spec += f'[datasets.{name}]\ntruth = "{name}.txt"\n'
            write(root / f"tasks/{name}.txt", "\n".join(TRUTH))
    write(root / "tasks/toy.toml", spec)
    write(root / "campaign.toml", settings)
    return root


@contextmanager
def new_database(kind):
    """The variables that give a server an empty database."""
    if kind == "sqlite":
        yield {}
        return
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    address = POSTGRES or lacking("SHAREDTASK_TEST_POSTGRES names no PostgreSQL server")
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield {"DATABASE_URL": f"{address.rpartition('/')[0]}/{name}"}
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class Team:
    """A team as a script sees the site."""

    def __init__(self, site, name, token):
        self.site, self.name, self.token = site, name, token
        self.headers = {"Authorization": f"Bearer {token}"}

    def get(self, path, **query):
        return self.site.http.get(f"/api/v1/{path}", params=query, headers=self.headers)

    def post(self, phase, files=None, key=None, route="submissions", **fields):
        files = answer() if files is None else files
        files = files if isinstance(files, dict) else {"run.txt": files}
        form = {"task": "toy", "phase": phase, "id": f"r{next(_numbers)}", **fields}
        return self.site.http.post(
            f"/api/v1/{route}",
            data={name: value for name, value in form.items() if value is not None},
            files=[("file", pair) for pair in files.items()],
            headers=self.headers | ({"Idempotency-Key": key} if key else {}),
        )

    def send(self, *arguments, **fields):
        """The receipt's id."""
        response = self.post(*arguments, **fields)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def read(self, receipt):
        return self.get(f"submissions/{receipt}").json()

    def ended(self, receipt):
        def result():
            found = self.read(receipt)
            return found["state"] not in ("queued", "running") and found

        return wait_until(result)

    def submit(self, *arguments, **fields):
        return self.ended(self.send(*arguments, **fields))

    def limit(self, phase):
        return next(limit for limit in self.get("me").json()["limits"] if limit["phase"] == phase)

    def member(self):
        """Someone who has joined this team, and is logged in."""
        person = Visitor(self.site)
        person.sign_up(re.search(r"/join/\w+", self.card())[0])
        return person

    def card(self):
        return self.site.organiser.get(f"/organiser/teams/{self.number}").text

    @property
    def number(self):
        page = self.site.organiser.get("/organiser/teams", params={"q": self.name}).text
        links = re.findall(r'href="/organiser/teams/(\d+)"><strong>([^<]*)<', page)
        return next(number for number, name in links if html.unescape(name) == self.name)


class Visitor:
    """Someone with a browser's cookies, who sends forms."""

    def __init__(self, site):
        self.http = httpx.Client(
            base_url=site.url, timeout=60, verify=site.tls, trust_env=False, transport=site.transport
        )
        self.get = self.http.get
        self.email = f"person{next(_numbers)}@example.org"

    def post(self, path, files=None, **fields):
        if "csrftoken" not in self.http.cookies:
            self.get("/login")
        form = {"csrfmiddlewaretoken": self.http.cookies["csrftoken"], **fields}
        return self.http.post(path, data=form, files=files, headers={"Referer": str(self.http.base_url)})

    def do(self, path, **fields):
        response = self.post(path, **fields)
        assert response.status_code == 302, text_of(response)
        return response

    def read(self, path):
        return text_of(self.get(path))

    def new_token(self):
        return re.search(r"st_[\w-]+", self.get(self.do("/team/tokens").headers["Location"]).text)[0]

    def log_in(self, password=PASSWORD):
        return self.post("/login", login=self.email, password=password)

    def sign_up(self, path="/register"):
        self.do(path, name="Somebody", email=self.email, password1=PASSWORD, password2=PASSWORD)
        return self


class Site:
    transport = None

    def __init__(self, root, *flags, prefix=(), sharedtask=COMMAND, **variables):
        self.root, self.flags, self.prefix, self.sharedtask = root, flags, prefix, sharedtask
        self.variables = {
            name: value for name, value in os.environ.items() if name != "DATABASE_URL"
        } | variables
        self.port, self.tls, self._spare_teams, self._organiser = 0, False, [], None
        self.output = root.with_name(f"{root.name}.log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failure, *details):
        self.stop()
        assert failure or "Traceback" not in self.output.read_text(), self.output.read_text()

    def start(self):
        command = [
            *self.prefix,
            *self.sharedtask,
            "serve",
            "--port",
            str(self.port),
            "--jobs",
            "1",
            *self.flags,
        ]
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                command, cwd=self.root, env=self.variables, stdout=output, stderr=subprocess.STDOUT
            )
        try:
            self.port = int(wait_until(self._announced)[1])
            self.url = f"http://127.0.0.1:{self.port}"
            self.http = httpx.Client(base_url=self.url, timeout=60, verify=False, trust_env=False)
            wait_until(self.is_up)
        except BaseException:
            self.stop()
            raise

    def _announced(self):
        assert self.process.poll() is None, self.output.read_text()
        return re.search(r"at http://127.0.0.1:(\d+)\n", self.output.read_text())

    def is_up(self):
        with suppress(httpx.HTTPError):
            return self.http.get("/healthz").status_code == 200

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def processes(self, role):
        """Those that `serve` started for `web`, `files`, `programs` or `chores`."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if any(word.partition("-")[0] == role for word in child.cmdline()):
                    found.append(child)
        return found

    def command(self, *arguments, code=0, **variables):
        done = subprocess.run(
            [*self.sharedtask, *map(str, arguments)],
            cwd=self.root,
            env=self.variables | variables,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stdout + done.stderr
        return done

    def teams(self, *names):
        """What `team add` does, for many teams in one process."""
        command = [sys.executable, "-c", ADD_TEAMS, *names]
        tokens = subprocess.check_output(command, cwd=self.root, env=self.variables, text=True).split()
        return [Team(self, name, token) for name, token in zip(names, tokens, strict=True)]

    def team(self):
        if not self._spare_teams:
            self._spare_teams = self.teams(*(f"team{next(_numbers):04}" for _ in range(40)))
        return self._spare_teams.pop()

    @property
    def first_link(self):
        return re.search(r"/first-organiser/\w+", self.output.read_text())[0]

    @property
    def organiser(self):
        if self._organiser is None:
            self._organiser = Visitor(self).sign_up(self.first_link)
        return self._organiser

    def leaderboard(self, phase, task="toy"):
        return self.http.get(
            "/api/v1/leaderboard", params={"task": task} | ({"phase": phase} if phase else {})
        )

    def ranking(self, phase):
        return [(row["run"], row["scores"]["right"]) for row in self.leaderboard(phase).json()["rows"]]

    def release(self, phase, task="toy", **options):
        self.organiser.do(f"/organiser/release/{phase}", sure="on", **options)
        wait_until(lambda: self.leaderboard(phase, task).json().get("released"))

    @contextmanager
    def edited(self, old, new):
        """campaign.toml, with a change that is undone afterwards."""
        path = self.root / "campaign.toml"
        before = path.read_text()
        assert old in before
        path.write_text(before.replace(old, new, 1))
        try:
            yield
        finally:
            path.write_text(before)

    @contextmanager
    def held_up(self, team, phase, **fields):
        """A submission whose scorer waits until the block ends. Gives its receipt."""
        gate = self.root / f"gate{next(_numbers)}"
        receipt = team.send(phase, answer(order=f"wait {gate}"), **fields)
        try:
            wait_until(Path(f"{gate}.reached").exists)
            yield receipt
        finally:
            gate.touch()
