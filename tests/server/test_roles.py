"""Every route with every role, and what the phases hide."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from io import BytesIO
from types import SimpleNamespace

import pytest

from live_site import ITEMS, Visitor, answer, answering, shell_program, text_of, toy_campaign
from quick_site import QuickSite

PHASES = {
    "open": 'accepts = ["file", "program"]\nper_day = "unlimited"\ndownloads = ["rules.md"]',
    "own": 'scores = "own"',
    "blind": 'scores = "blind"',
    "also-blind": 'scores = "blind"\ntasks = ["toy/blind"]',
    "shared": 'public_share = 0.25\nper_day = "unlimited"',
    "spare": "",
    "hidden": 'accepts = ["program"]',
    "future": 'opens = 2100-01-01T00:00:00Z\ndownloads = ["rules.md"]',
}
LIST_ROUTES = """
from django.urls import get_resolver
for route in get_resolver().url_patterns:
    for inner in getattr(route, "url_patterns", [None]):
        print(f"{route.pattern}{inner.pattern if inner else ''}")
"""
ROLES = (
    "anonymous",
    "teamless",
    "unapproved",
    "rival",
    "owner",
    "organiser",
    "rival's token",
    "owner's token",
)
EVERYONE = set(ROLES)
LOGGED_IN = {"teamless", "unapproved", "rival", "owner", "organiser"}
MEMBERS = {"unapproved", "rival", "owner"}
APPROVED = {"rival", "owner"}
TOKENS = {"rival's token", "owner's token"}
OWNER = {"owner", "organiser"}
ORGANISER = {"organiser"}
NOBODY = set()
TEAM_ACTS = ("decline", "approve", "suspend", "lift", "rename", "delete")
# Each route, and for each request to it the roles that get through. A POST has its form.
ROUTES = {
    "healthz": [("/healthz", EVERYONE)],
    "robots.txt": [("/robots.txt", EVERYONE)],
    "": [("/", EVERYONE)],
    "report/<str:name>": [("/report/style.css", EVERYONE), ("/report/grid.html", NOBODY)],
    "tasks/<str:task>": [("/tasks/toy", EVERYONE)],
    "leaderboards/<path:key>": [
        ("/leaderboards/open/toy/open?runs=all", EVERYONE),
        ("/leaderboards/own/toy/own", ORGANISER),
        ("/leaderboards/blind/toy/blind", ORGANISER),
    ],
    "downloads/<str:form>/<path:key>": [
        ("/downloads/csv/open/toy/open", EVERYONE),
        ("/downloads/tex/open/toy/open", EVERYONE),
        ("/downloads/units/open/toy/open", NOBODY),
        ("/downloads/json/open/toy/open", NOBODY),
        ("/downloads/csv/blind/toy/blind", ORGANISER),
    ],
    "pages/<slug:slug>": [("/pages/rules", EVERYONE), ("/pages/campaign", NOBODY)],
    "pictures/<slug:folder>/<str:name>": [("/pictures/tasks/open.txt", NOBODY)],
    "compare/<path:key>": [("/compare/open/toy/open", EVERYONE), ("/compare/blind/toy/blind", ORGANISER)],
    "terms": [("/terms", NOBODY)],
    "account": [("/account", LOGGED_IN)],
    "account/delete": [("/account/delete", LOGGED_IN - ORGANISER, {})],
    r"^account/confirm/(?P<key>[-:\w]+)$": [("/account/confirm/wrong", EVERYONE)],
    "password/set": [("/password/set", LOGGED_IN)],
    "password/asked": [("/password/asked", NOBODY)],
    "password/done": [("/password/done", NOBODY)],
    r"^password/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[-\w]+)$": [("/password/key/1-wrong", EVERYONE)],
    "login/cancelled": [("/login/cancelled", EVERYONE)],
    "login/failed": [("/login/failed", NOBODY)],
    "login/new": [("/login/new", NOBODY)],
    "login/<slug:provider_id>": [("/login/own", NOBODY)],
    "login/<slug:provider_id>/callback": [("/login/own/callback", NOBODY)],
    "register": [("/register", EVERYONE)],
    "first-organiser/<str:code>": [("{first_link}", NOBODY), ("{first_link}", NOBODY, {})],
    "join/<slug:code>": [("/join/wrong", NOBODY), ("{invitation}", EVERYONE - MEMBERS)],
    "login": [("/login", EVERYONE)],
    "logout": [("/logout", EVERYONE)],
    "password/forgotten": [("/password/forgotten", EVERYONE)],
    "password/new/<str:person>/<str:token>": [("/password/new/MQ/wrong", EVERYONE)],
    "password/change": [("/password/change", LOGGED_IN)],
    "team": [("/team", LOGGED_IN)],
    "team/invite": [("/team/invite", APPROVED, {"email": "friend@example.org"})],
    "team/invitation": [("/team/invitation", MEMBERS, {})],
    "team/members/<int:number>/remove": [("{remove_member}", {"owner"}, {})],
    "team/tokens": [("/team/tokens", APPROVED, {})],
    "team/tokens/<int:number>/revoke": [("{revoke_token}", {"owner"}, {})],
    "team/runs/<path:key>": [("/team/runs/open/toy/open", {"owner"}, {"run": "{run}", "change": "primary"})],
    "input/<path:key>": [
        ("/input/open/toy/open", APPROVED | ORGANISER),
        ("/input/hidden/toy/hidden", NOBODY),
        ("/input/future/toy/future", NOBODY),
        ("/input/..%2F..%2Ftasks/open.txt", NOBODY),
    ],
    "starter-kit/<path:key>": [
        ("/starter-kit/hidden/toy/hidden", APPROVED | ORGANISER),
        ("/starter-kit/future/toy/future", NOBODY),
    ],
    "submit/<path:key>": [("/submit/open/toy/open", APPROVED), ("/submit/open/toy/open", APPROVED, "upload")],
    "submissions/<slug:receipt>": [("/submissions/{invalid}", OWNER), ("/submissions/{blind}", OWNER)],
    "submissions/<slug:receipt>/files/<int:number>": [("/submissions/{invalid}/files/0", OWNER)],
    "submissions/<slug:receipt>/logs/<str:name>": [
        ("/submissions/{program}/logs/stdout.log", OWNER),
        ("/submissions/{hidden}/logs/stdout.log", ORGANISER),
        ("/submissions/{error}/logs/scorer.log", ORGANISER),
        ("/submissions/{error}/logs/..%2Fscorer.log", NOBODY),
    ],
    "submissions/<slug:receipt>/details": [("/submissions/{blind}/details", NOBODY)],
    "files/<str:phase>/<str:name>": [
        ("/files/open/rules.md", APPROVED | ORGANISER),
        ("/files/future/rules.md", NOBODY),
        ("/files/open/campaign.toml", NOBODY),
    ],
    "organiser": [("/organiser", ORGANISER)],
    "organiser/teams": [("/organiser/teams", ORGANISER)],
    "organiser/teams/<int:number>": [
        ("/organiser/teams/{team}", ORGANISER),
        *(("/organiser/teams/{spare}", ORGANISER, {"act": act, "name": "Other"}) for act in TEAM_ACTS),
    ],
    "organiser/teams/approve": [("/organiser/teams/approve", ORGANISER, {"team": "{team}"})],
    "organiser/teams/<int:number>/grants/<int:grant>/revoke": [
        ("/organiser/teams/{team}/grants/999/revoke", ORGANISER, {})
    ],
    "organiser/class-list": [("/organiser/class-list", ORGANISER), ("/organiser/class-list", ORGANISER, {})],
    "organiser/lists/<str:name>": [
        (f"/organiser/lists/{name}.csv", ORGANISER) for name in ("teams", "runs", "invitations")
    ],
    "organiser/people": [("/organiser/people", ORGANISER)],
    "organiser/people/<int:number>/demote": [("/organiser/people/2/demote", ORGANISER, {})],
    "organiser/people/<int:number>/link": [("/organiser/people/2/link", ORGANISER, {})],
    "organiser/mail": [("/organiser/mail", ORGANISER, {"act": act}) for act in ("retry", "discard")],
    "organiser/fair-play": [
        ("/organiser/fair-play", ORGANISER, {"act": "look"}),
        ("/organiser/fair-play", ORGANISER),
    ],
    "organiser/disk": [
        ("/organiser/disk", ORGANISER),
        *(("/organiser/disk", ORGANISER, {"act": act}) for act in ("clear", "copies", "images")),
    ],
    "organiser/retry": [("/organiser/retry", ORGANISER, {})],
    "organiser/release/<str:phase>/units": [("/organiser/release/open/units", NOBODY, {"sure": "on"})],
    "organiser/teams/<int:number>/grant": [
        ("/organiser/teams/{team}/grant", ORGANISER, {"phase": "open", "attempts": "1"})
    ],
    "organiser/people/promote": [("/organiser/people/promote", ORGANISER, {"email": "{address}"})],
    "organiser/submissions": [("/organiser/submissions", ORGANISER)],
    "organiser/submissions/<slug:receipt>": [
        ("/organiser/submissions/{invalid}", ORGANISER, {"act": "retry"})
    ],
    "organiser/notices": [("/organiser/notices", ORGANISER, {"text": "Hello"})],
    "organiser/notices/<int:number>/remove": [("/organiser/notices/1/remove", ORGANISER, {})],
    "organiser/release/<str:phase>": [
        ("/organiser/release/blind", ORGANISER),
        ("/organiser/release/spare", ORGANISER, {"sure": "on"}),
    ],
    "organiser/correct/<str:phase>": [("/organiser/correct/open", NOBODY, {"sure": "on", "reason": "None"})],
    "organiser/edit": [("/organiser/edit", NOBODY, {"edit": "none"})],
    "organiser/troubles/<int:number>": [("/organiser/troubles/999", NOBODY, {"act": "mend"})],
    "organiser/log": [("/organiser/log", ORGANISER)],
    "api/v1/": [("/api/v1/", NOBODY)],
    "api/v1/openapi.json": [("/api/v1/openapi.json", EVERYONE)],
    "api/v1/docs": [("/api/v1/docs", EVERYONE)],
    "api/v1/submissions": [("/api/v1/submissions", TOKENS), ("/api/v1/submissions", TOKENS, "upload")],
    "api/v1/checks": [("/api/v1/checks", TOKENS, "upload")],
    "api/v1/submissions/<id>": [("/api/v1/submissions/{invalid}", {"owner's token"})],
    "api/v1/leaderboard": [
        ("/api/v1/leaderboard?task=toy&phase=open", EVERYONE),
        ("/api/v1/leaderboard?task=toy&phase=own", NOBODY),
        ("/api/v1/leaderboard?task=toy&dataset=blind", NOBODY),
    ],
    "api/v1/problems": [("/api/v1/problems", TOKENS), ("/api/v1/problems?task=toy&ask=clique", TOKENS, {})],
    "api/v1/problems/<id>": [("/api/v1/problems/{problem}", {"owner's token"})],
    "api/v1/me": [("/api/v1/me", TOKENS)],
}
# Each mark, and the roles that may ever read it.
SECRETS = {
    "TRUTH": ORGANISER,
    "OWNERS-SECRET": OWNER | {"owner's token"},
    "0.6500": OWNER,
    "0.3500": ORGANISER,
    '"right": 0.35': NOBODY,
    "HIDDEN-INPUT-TEXT": ORGANISER,
}
TIMES = r"\d{4}-\d\d-\d\d[T ][\d:.]+|\d\d:\d\d UTC"
LEAKING = 'text="HIDDEN-$(head -1 "$SHAREDTASK_INPUT/items.txt")"\necho $text\necho $text >&2\n'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("campaign")
    (root / "rules.md").write_text("# Rules")
    top = 'registration = "open"\nannealers = ["S"]\npages = ["rules.md"]'
    with QuickSite(toy_campaign(root, PHASES, top=top)) as site:
        yield site


@pytest.fixture(scope="module")
def scene(site):
    """A team with a submission of every sort, and someone in each role."""
    owner, rival = site.team(), site.team()
    people = {role: Visitor(site) for role in ROLES}
    people |= {"organiser": site.organiser, "owner": owner.member(), "rival": rival.member()}
    people["teamless"].sign_up()
    with site.edited('"open"', '"approval"'):
        people["unapproved"].sign_up().do("/team", name="Newcomers")
    people["owner's token"].http.headers.update(owner.headers)
    people["rival's token"].http.headers.update(rival.headers)
    owner.member()
    people["owner"].post("/team/tokens")
    page = people["owner"].get("/team").text
    site.organiser.do("/organiser/notices", text="Welcome")
    doubtful = answer(10).replace("wrong", "?OWNERS-SECRET", 1)
    owner.submit("own", answer(13))
    problem = {"vartype": "SPIN", "linear": [1], "parameters": {"label": "OWNERS-SECRET"}}
    sent = site.http.post("/api/v1/problems?task=toy", json=problem, headers=owner.headers)
    names = {
        "problem": sent.json()["id"],
        "first_link": site.first_link,
        "team": owner.number,
        "spare": site.team().number,
        "address": people["teamless"].email,
        "invitation": re.search(r"/join/\w+", site.team().card())[0],
        "remove_member": re.search(r'(/team/members/\d+/remove)"(?:(?!</form>).)*>Remove<', page, re.S)[1],
        "revoke_token": re.findall(r"/team/tokens/\d+/revoke", page)[-1],
        "run": owner.submit("open", {"OWNERS-SECRET.txt": doubtful})["run"],
        "invalid": owner.submit("open", "!OWNERS-SECRET")["id"],
        "blind": owner.submit("blind", answer(7))["id"],
        "error": owner.submit("open", answer(order=f"raise {site.root}/never"))["id"],
        "program": owner.submit("open", shell_program("echo OWNERS-SECRET; exit 1"))["id"],
        "hidden": owner.submit("hidden", shell_program(LEAKING + answering("!'$text'")))["id"],
    }
    return SimpleNamespace(people=people, names=names, owner=owner)


def test_the_list_has_every_route(site):
    command = [
        sys.executable,
        "-m",
        "sharedtask.server",
        "shell",
        "--verbosity",
        "0",
        "--command",
        LIST_ROUTES,
    ]
    routes = subprocess.check_output(command, cwd=site.root, env=site.variables, text=True).splitlines()
    assert set(routes) == set(ROUTES)


def _ask(person, path, form):
    if form is None:
        return person.get(path)
    if form == "upload":
        return person.post(path, files={"file": ("a.txt", answer(0))}, id="x", task="toy", phase="open")
    return person.post(path, **form)


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_lets_only_its_roles_through_and_gives_no_secret_away(site, scene, route):
    for path, allowed, *rest in ROUTES[route]:
        form = rest[0] if rest else None
        if isinstance(form, dict):
            form = {name: value.format(**scene.names) for name, value in form.items()}
        # Those who may not come first, so that they find something to remove.
        for role in sorted(ROLES, key=allowed.__contains__):
            response = _ask(scene.people[role], path.format(**scene.names), form)
            to_login = response.headers.get("Location", "").startswith("/login")
            assert response.status_code < 500, (path, role)
            assert (response.status_code < 400 and not to_login) == (role in allowed), (path, role)
            for mark, readers in SECRETS.items():
                assert role in readers or mark not in response.text, (path, role, mark)
            assert role == "organiser" or str(site.root) not in response.text


def test_the_marks_are_there_for_those_who_may_read_them(site, scene):
    pages = ["/organiser/submissions", "/submissions/{hidden}", "/submissions/{error}/logs/scorer.log"]
    seen = "".join(site.organiser.get(page.format(**scene.names)).text for page in pages)
    assert all(mark in seen for mark in ("TRUTH", "0.6500", "0.3500", "HIDDEN-INPUT-TEXT"))
    assert "0.6500" in scene.people["owner"].read("/team")
    assert "OWNERS-SECRET" in scene.owner.get("submissions").text


def test_no_file_of_the_campaign_is_served(site):
    for path in ("runs", "tasks/open.txt", "server/secret-key", "static/..%2Fsettings.py", "campaign.toml"):
        assert site.http.get(f"/{path}").status_code == 404


def test_a_form_from_another_site_is_refused(site, scene):
    assert scene.people["owner"].http.post("/team/invitation").status_code == 403


def test_the_input_is_the_export_without_the_truth(scene):
    archive = zipfile.ZipFile(BytesIO(scene.people["rival"].get("/input/open/toy/open").content))
    contents = {name: archive.read(name) for name in archive.namelist()}
    assert contents["toy-open/all/items.txt"].startswith(b"INPUT-TEXT") and "toy-open/task.toml" in contents
    assert not any(b"TRUTH" in content for content in contents.values())


def test_what_a_program_wrote_on_hidden_input_is_withheld_until_the_organiser_releases_it(site):
    team = site.team()
    named_file = LEAKING + 'echo a > "$SHAREDTASK_OUTPUT/$text"\necho b > "$SHAREDTASK_OUTPUT/$text-2"\n'
    warned = LEAKING + answering(answer(9).replace("wrong", "?'$text'", 1))
    found = [team.submit("hidden", shell_program(script)) for script in (named_file, warned, "exit 73")]
    assert [each["state"] for each in found] == ["failed", "accepted", "failed"]
    assert all(each["withheld"] and each["problems"] == [] for each in found)
    assert "73" not in found[2]["message"] and found[1]["scores"] == {"right": 0.45}
    public = [
        "/leaderboards/hidden/toy/hidden",
        "/downloads/csv/hidden/toy/hidden",
        "/downloads/md/hidden/toy/hidden",
    ]
    seen = [team.get("submissions"), site.leaderboard("hidden"), *map(site.http.get, public)]
    assert not any("INPUT-TEXT" in response.text for response in seen)
    assert team.post("hidden", route="checks").status_code == 403
    site.organiser.do(f"/organiser/submissions/{found[1]['id']}", act="release-output", sure="on")
    assert "HIDDEN-INPUT-TEXT" in team.read(found[1]["id"])["problems"][0]["message"]


def _without_names(text, team, found):
    for own in (team.name, team.token, *(found[key] for key in ("id", "sha256"))):
        text = text.replace(own, "")
    return re.sub(rf"{TIMES}|/join/\w+|person\d+|\(\d+ bytes\)", "", text)


def test_a_blind_phase_looks_the_same_for_a_perfect_run_and_a_hopeless_one(site):
    views = []
    for right in (ITEMS, 0):
        team = site.team()
        found, member = team.submit("blind", answer(right), id="mine"), team.member()
        pages = [
            team.get("submissions").text,
            team.get("me").text,
            team.get("leaderboard", task="toy/blind").text,
        ]
        pages += [member.read(path) for path in ("/team", f"/submissions/{found['id']}", "/", "/tasks/toy")]
        views.append([_without_names(page, team, found) for page in pages])
        assert (found["state"], found["scores"]) == ("accepted", None)
    assert views[0] == views[1]


def test_a_release_publishes_its_own_phase_alone_and_units_wait_for_the_others(site):
    team, units = site.team(), "/downloads/units/blind/toy/blind"
    mine, other = team.submit("blind", answer(11)), team.submit("also-blind", answer(3))
    assert site.organiser.post("/organiser/release/blind", sure="on").status_code == 409
    with site.edited('name = "also-blind"', 'name = "also-blind"\ncloses = 2001-01-01T00:00:00Z'):
        site.release("blind", by_unit="on")
    assert (mine["run"], 0.55) in site.ranking("blind") and team.read(mine["id"])["scores"] == {"right": 0.55}
    assert other["run"] not in site.http.get("/leaderboards/blind/toy/blind?runs=all").text
    assert team.read(other["id"])["scores"] is None and site.leaderboard("also-blind").status_code == 403
    assert (site.http.get(units).status_code, team.post("blind").status_code) == (403, 403)
    site.release("also-blind")
    assert "item19" in site.http.get(units).text
    assert site.http.get("/downloads/units/also-blind/toy/blind").status_code == 403


def test_a_public_share_shows_nothing_of_the_other_units_and_the_release_uses_only_those(site):
    scout, first, second = site.team(), site.team(), site.team()
    probes = [scout.send("shared", answer({item}), id="probe") for item in range(ITEMS)]
    public = {item for item, receipt in enumerate(probes) if scout.ended(receipt)["scores"]["right"]}
    private = set(range(ITEMS)) - public
    assert len(public) == 5

    def everything():
        paths = ["/leaderboards/shared/toy/shared?runs=all", "/downloads/csv/shared/toy/shared?runs=all"]
        texts = [site.leaderboard("shared").text, *(text_of(site.http.get(path)) for path in paths)]
        return [re.sub(TIMES, "", text) for text in texts]

    first.submit("shared", answer(public), id="fitted")
    second.submit("shared", answer(set()), id="x")
    views = []
    # Two revisions that differ only on the hidden units, where one of them is wrong throughout.
    for right in (set(), private):
        found = first.submit("shared", answer(right), id="honest")
        views.append([found["scores"], found["problems"], found["message"], *everything()])
    assert views[0] == views[1] and site.ranking("shared")[0] == (f"{first.name}_fitted", 1.0)
    assert "5 of 20 items" in " ".join(site.leaderboard("shared").json()["notes"])

    first.member().do("/team/runs/shared/toy/shared", run=found["run"], change="primary")
    site.release("shared")
    assert site.ranking("shared")[0] == (f"{first.name}_honest", 1.0)
    assert first.read(found["id"])["scores"] == {"right": 1.0}
    # The freeze is enough for the table, and still passes verify.
    shutil.rmtree(site.root / "runs/.private")
    frozen = json.loads(site.command("table", "toy", "--at", "shared", "--format", "json").stdout)
    assert (frozen["units"], frozen["rows"][0]["run"]) == (15, f"{first.name}_honest")
    assert " 0 different" in site.command("verify", "--at", "shared").stdout
