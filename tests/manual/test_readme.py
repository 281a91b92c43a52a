"""The README alone leads from a clone to a scored submission in a browser."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from live_site import PASSWORD, Site
from support import ROOT, blocks, shell, tool, write

FIRST_COMMANDS, RUN_FILE, OWN_CAMPAIGN = blocks("README.md", "sh")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def installed_checkout():
    """A checkout in which make finds this environment, and so downloads nothing."""
    folder = Path("checkout").absolute()
    for name in ("tasks", "baselines"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Makefile", "pyproject.toml", "uv.lock"):
        shutil.copy(ROOT / name, folder)
    write(folder / ".bootstrap/bin/uv", "")
    write(folder / ".venv/.synced", "")
    (folder / ".venv/bin").symlink_to(Path(sys.executable).parent)
    return folder


def clean_clone():
    tool("git")
    shell(f"git clone --quiet '{ROOT}' clone")
    return Path("clone").absolute()


def submit_as_the_readme_says(page, site, run_file):
    sections = (ROOT / "README.md").read_text(encoding="utf-8").split("\n## ")
    (steps,) = (section for section in sections if section.startswith("Submit a run"))
    named = re.findall(r"\*\*(.+?)\*\*", steps)
    your_team, make_it, organiser, teams, approve, task, submit_link, submit, leaderboard = named

    def click(role, name):
        page.get_by_role(role, name=name, exact=True).first.click()

    page.goto(site.first_link)
    account = {"name": "Chair", "email": "chair@example.org", "password1": PASSWORD, "password2": PASSWORD}
    for name, value in account.items():
        page.fill(f"[name={name}]", value)
    click("button", "Make the account")
    click("link", your_team)
    page.fill("[name=name]", "Red")
    click("button", make_it)
    click("link", organiser)
    click("link", teams)
    page.get_by_label("Choose Red").check()
    click("button", approve)

    page.goto("/")
    click("link", task)
    click("link", submit_link)
    page.set_input_files("#file", run_file)
    page.fill("#id", "first")
    click("button", submit)
    expect(page.locator("#scores")).to_contain_text(re.compile(r"nDCG@10\s*0\.\d{4}"), timeout=90_000)

    page.goto("/")
    click("link", task)
    click("link", leaderboard)
    for run in ("first", "all-features", "qubo-mi"):
        expect(page.locator("table").first).to_contain_text(run)


@pytest.mark.parametrize("prepare", [installed_checkout, pytest.param(clean_clone, marks=pytest.mark.slow)])
def test_the_first_commands_lead_to_a_scored_submission(prepare):
    tool("make")
    folder = prepare()
    baseline, serve, _ = (line.partition("#")[0] for line in FIRST_COMMANDS.splitlines())
    printed = shell(baseline, folder)
    assert "Task 1A on digits" in printed and "qubo-mi" in printed

    shell(RUN_FILE, folder)
    with (
        Site(folder, sharedtask=["sh", "-c", f"exec {serve} port=0"]) as site,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET)
        submit_as_the_readme_says(browser.new_page(base_url=site.url), site, folder / "run.txt")


def test_a_campaign_of_ones_own_gives_latex_and_a_report():
    assert r"\toprule" in shell(OWN_CAMPAIGN.replace(". .venv/bin/activate", ""))
    assert Path("my-campaign/site/index.html").is_file()
