"""A participant's and an organiser's whole path, in Chromium."""

import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from live_site import PASSWORD, Site, answer, toy_campaign
from support import tool, write

PHASES = {"dev": "per_day = 5\ncloses = 2100-04-30T23:59:59-12:00", "test": 'scores = "blind"\ntotal = 2'}
TOP = """about = "about.md"
terms = "terms.md"
[[questions]]
key = "data"
text = "Which data?"
choices = ["ours", "theirs"]
public = true
"""
MARKUP = "<img src=x onerror=alert(1)>"
# A folder in which to keep a picture of each page.
PICTURES = os.environ.get("SHAREDTASK_TEST_PICTURES")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def site(tmp_path):
    root = toy_campaign(tmp_path / "campaign", PHASES, top=TOP)
    write(root / "about.md", f"Guess **twenty** words. {MARKUP}")
    write(root / "terms.md", "# Terms\n\nBe kind.")
    write(root / "tasks/toy.md", "Write one word on each line.")
    with Site(root) as site:
        yield site


@pytest.fixture
def new_page(site):
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET)

        def new_page(width, colours="light"):
            size = {"width": width, "height": 800}
            page = browser.new_page(
                base_url=site.url, viewport=size, timezone_id="Asia/Tokyo", color_scheme=colours
            )
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.on("request", lambda sent: sent.url.startswith(site.url) or faults.append(sent.url))
            return page

        expect.set_options(timeout=30_000)
        yield new_page
        browser.close()
    assert not faults


def look(page, name):
    """The page fits its window, passes axe-core, and users' text in it has stayed text."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    assert page.locator("img").count() == 0
    violations = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], name
    if PICTURES:
        page.screenshot(path=Path(PICTURES, f"{name}.png"), full_page=True)


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def follow(page, label):
    page.get_by_role("link", name=label, exact=True).first.click()


def sign_up(page, email):
    for name, value in {
        "name": "Somebody",
        "email": email,
        "password1": PASSWORD,
        "password2": PASSWORD,
    }.items():
        page.fill(f"[name={name}]", value)
    press(page, "Make the account")


def upload(page, phase, run_id, content, button="Submit"):
    page.goto(f"/submit/{phase}/toy/{phase}")
    page.set_input_files("#file", write("run.txt", content))
    page.fill("#id", run_id)
    press(page, button)


def test_a_campaign_from_registration_to_release(site, new_page):
    organiser, person, friend = new_page(1280), new_page(320), new_page(1280, "dark")
    organiser.goto(site.first_link)
    sign_up(organiser, "chair@example.org")
    organiser.fill("#text", f"The test set is out. {MARKUP}")
    press(organiser, "Post the notice")

    person.goto("/")
    expect(person.locator(".timeline")).to_contain_text("1 May 2100, 20:59 GMT+9")
    expect(person.locator(".description strong")).to_have_text("twenty")
    expect(person.locator(".notice")).to_contain_text(MARKUP)
    look(person, "home")
    follow(person, "Register to take part")
    look(person, "register")
    sign_up(person, "one@example.org")
    person.fill("[name=name]", f"Owls {MARKUP}")
    press(person, "Make it")
    expect(person.locator("main")).to_contain_text("once the organiser has approved it")
    friend.goto(person.inner_text("#invitation"))
    sign_up(friend, "two@example.org")
    expect(friend.locator("h1")).to_have_text(f"Team Owls {MARKUP}")

    follow(organiser, "Overview")
    follow(organiser, "Approve or decline")
    organiser.get_by_label("Choose all").check()
    look(organiser, "teams")
    press(organiser, "Approve the chosen teams")
    follow(organiser, "Teams")
    follow(organiser, f"Owls {MARKUP}")
    organiser.fill("[name=attempts]", "2")
    look(organiser, "one-team")
    press(organiser, "Grant")

    person.goto("/tasks/toy")
    expect(person.locator("main")).to_contain_text("Write one word on each line.")
    look(person, "task")
    follow(person, "Download the data and starter kit")
    look(person, "terms")
    press(person, "I accept these terms")
    with person.expect_download() as download:
        follow(person, "Download the data")
    assert download.value.suggested_filename == "toy-dev.zip"
    upload(person, "dev", "a+b", answer())
    expect(person.locator("#fault")).to_contain_text("with no '+'")
    expect(person.locator("#id")).to_have_value("a+b")
    look(person, "upload")
    upload(person, "dev", "trial", answer().replace("TRUTH3\n", f"!{MARKUP}\n"), "Only check, for free")
    expect(person.locator("#live tbody")).to_contain_text(f"line 4error!{MARKUP} is no word.")
    look(person, "problems")

    with site.held_up(site.teams("Larks")[0], "dev"):
        upload(person, "dev", "first", answer(15))
        expect(person.locator(".verdict")).to_contain_text("queued at place 1")
        person.evaluate("window.notReloaded = true")
        follow(organiser, "Overview")
        expect(organiser.locator("#live")).to_contain_text("2 submissions are queued or running")
        look(organiser, "organiser")
    expect(person.locator("#scores")).to_have_text("right0.7500")
    assert person.evaluate("window.notReloaded")
    look(person, "accepted")
    upload(person, "dev", "second", answer(10))
    expect(person.locator("#scores")).to_be_visible()
    upload(person, "test", "final", answer(17))
    expect(person.locator("#live")).to_contain_text("not shown until the organiser releases")

    follow(person, "Your team")
    expect(person.locator("#limits")).to_contain_text("5 left today")
    second = person.locator(".runs tr", has_text="_second")
    second.locator("input").fill(f"Simpler {MARKUP}")
    press(second, "Make primary")
    press(person.locator(".runs tr", has_text="_first"), "Withdraw")
    press(person, "Make a token")
    headers = {"Authorization": f"Bearer {person.inner_text('#token')}"}
    assert site.http.get("/api/v1/me", headers=headers).status_code == 200
    look(person, "token")
    person.reload()
    expect(person.locator("#tokens tr")).to_have_count(1)
    look(person, "team-phone")
    friend.reload()
    look(friend, "team")
    press(person, "Revoke")
    expect(person.locator(".message")).to_have_text("The token is revoked.")
    press(person, "Leave the team")
    look(person, "question")
    follow(person, "Account")
    look(person, "account")

    # What was typed outlasts the end of a login.
    person.goto("/submit/dev/toy/dev")
    person.set_input_files("#file", write("run.txt", answer()))
    person.fill("#id", "third")
    person.fill("#description", "A long thought")
    person.context.clear_cookies(name="sessionid")
    press(person, "Submit")
    expect(person.locator("#fault")).to_contain_text("nothing was submitted")
    follow(person.locator("#fault"), "Log in")
    look(person, "login")
    person.fill("[name=login]", "one@example.org")
    person.fill("[name=password]", PASSWORD)
    press(person, "Log in")
    expect(person.locator("#description")).to_have_value("A long thought")

    press(person, "Log out")
    follow(person, "Leaderboard: development set")
    expect(person.locator("tbody tr", has_text="_second").first).to_contain_text(f"Simpler {MARKUP}")
    score = person.locator(".board").get_by_text("0.5000").first
    person.mouse.wheel(0, score.bounding_box()["y"] - 200)
    expect(score).to_be_in_viewport(ratio=1)
    look(person, "leaderboard-phone")
    assert person.goto("/leaderboards/test/toy/test").status == 403
    look(person, "refused")
    friend.goto("/leaderboards/dev/toy/dev")
    for _ in range(2):
        press(friend, "Rank")
    order = friend.locator(".board tbody strong").all_inner_texts()
    follow(friend, "Compare runs")
    press(friend, "Compare")
    look(friend, "compare")
    friend.go_back()
    friend.go_back()
    expect(friend.locator(".board tbody .key strong").first).to_have_text(order[0])

    follow(organiser, "Submissions")
    look(organiser, "submissions")
    follow(organiser, "second")
    press(organiser, "Withdraw the run")
    expect(organiser.locator(".verdict")).to_contain_text("Its run is withdrawn.")
    follow(organiser, "Organiser")
    follow(organiser.locator("#phase-test"), "Review and release the results")
    organiser.check("[name=sure]")
    look(organiser, "release")
    organiser.locator("main form button").last.click()
    expect(organiser.locator("#phase-test")).to_contain_text("It is released.")
    for address in ("people", "class-list", "disk", "fair-play", "log"):
        organiser.goto(f"/organiser/{address}")
        look(organiser, address)
    expect(organiser.locator("tbody")).to_contain_text("chair@example.orgApproved the team Owls")
    friend.goto("/leaderboards/test/toy/test")
    expect(friend.locator("main")).to_contain_text("Official results, frozen as test")
    expect(friend.locator("tbody tr.ours")).to_contain_text("0.8500")
    look(friend, "released")
    friend.goto("/api/v1/docs")
    expect(friend.locator("body")).to_contain_text("/api/v1/leaderboard")
