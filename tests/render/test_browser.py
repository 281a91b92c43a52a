"""The report in a real browser, at the widths of a phone and of a desk."""

from contextlib import chdir

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from sharedtask import Campaign
from support import QUIET, program, spec, tool, write
from table_runs import ranked_at

LONG_NAME = "t_d_UniversityOfSomewhereFarAway_averyveryverylongnameofarun"
# The figures that a reader can see part of, and not the whole.
CUT_FIGURES = """() => [...document.querySelectorAll("td[data-value]:not(.text) > span")]
.filter((figure) => {
  const box = figure.closest(".scroll"), own = figure.getBoundingClientRect();
  const left = box.querySelector("th.key").getBoundingClientRect().right;
  const right = box.getBoundingClientRect().right;
  const seen = Math.min(own.right, right) - Math.max(own.left, left);
  return figure.checkVisibility({ visibilityProperty: true }) && seen > 0.5 && seen < own.width - 0.5;
}).map((figure) => figure.textContent)"""


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A campaign of two datasets with a crashed, a stale and a withdrawn run, as three reports."""
    folder, random = tmp_path_factory.mktemp("sites"), np.random.default_rng(0)
    with chdir(folder):
        write("tasks/qrels.txt", "".join(f"{topic} 0 hit 1\n" for topic in range(12)))
        write("tasks/topics.tsv", "0\tkats\n")
        datasets = 'qrels = "qrels.txt"\ntopics = "topics.tsv"\nreference = "t_d_T0_x"\n'
        task = spec(
            "trec-run", ["nDCG@10", "AP", "P@5", "RR"], f'{datasets}[datasets.e]\nqrels = "qrels.txt"'
        )
        campaign = Campaign("runs", "data")
        campaign.add(task, write("t_d_Old_x", ranked_at([1] * 12)))
        write("tasks/topics.tsv", "0\tcats\n")
        names = [*(f"t_d_T{n}_x" for n in range(30)), LONG_NAME, "t_d_Gone_x", "t_e_T0_x", "t_e_T9_x"]
        for number, name in enumerate(names):
            write(f"in/{name}", ranked_at(random.integers(1, 3 + number, 12)))
        campaign.add(
            task, "in", describe="A run with a description that is too long for one line of a phone."
        )
        campaign.run(task, program("broken", "1 / 0"), dataset="d", no_sandbox=True)
        campaign.withdraw(task, "t_d_Gone_x")
        campaign.freeze("final")
        campaign.report("live", overall="mean")
        campaign.report("anonymous", anonymous=True, at="final")
        campaign.report("team", team="T9")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET)


@pytest.fixture(params=[390, 1280])
def visit(request, browser, sites):
    page, troubles = browser.new_page(offline=True, viewport={"width": request.param, "height": 700}), []
    page.on("console", lambda message: troubles.append(message.text))
    for event in ("pageerror", "requestfailed", "dialog"):
        page.on(event, troubles.append)

    def go(path):
        page.goto((sites / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
        assert page.evaluate(CUT_FIGURES) == []
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        return page

    yield go
    page.close()
    assert troubles == []


def in_view(page, locator):
    box = locator.bounding_box()
    return locator.is_visible() and box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]


@pytest.mark.parametrize(
    ("path", "score"),
    [("live/t.d", "nDCG@10"), ("anonymous/t.d", "nDCG@10"), ("live/t.all", "mean nDCG@10")],
)
def test_the_rank_the_name_and_the_official_score_fit(visit, path, score):
    page = visit(f"{path}/index.html")
    table = page.locator("table").first
    assert "is first" in page.locator(".verdict").inner_text()
    for header in ("rank", "range", "run", score):
        assert in_view(page, table.get_by_role("button", name=header, exact=True))


def test_failed_and_stale_runs_are_listed_and_a_withdrawn_one_is_only_counted(visit):
    page = visit("live/t.d/index.html")
    unranked = page.locator("table").first.locator("tbody").last
    assert in_view(page, unranked.get_by_text("crashed")) and in_view(page, unranked.get_by_text("stale"))
    text = page.locator("main").inner_text()
    assert "Gone" not in text and "1 withdrawn run" in text and "(topics.tsv) has changed" in text
    assert "not ranked (failed)" in visit("live/t.d/run-local_broken.html").locator("dl").inner_text()
    assert "not ranked (stale)" in visit("live/t.d/run-t_d_Old_x.html").locator("dl").inner_text()


def test_a_scrolled_table_keeps_its_headers_and_names_and_cuts_no_number(visit):
    page = visit("live/t.d/index.html")
    box = page.locator(".scroll").first
    for left in (37, 90, 10_000):
        box.evaluate(
            "(box, left) => new Promise((done) => { box.scrollTo(left, 200); "
            "requestAnimationFrame(() => requestAnimationFrame(done)); })",
            left,
        )
        assert page.evaluate(CUT_FIGURES) == [] and in_view(page, box.locator("td.key").nth(12))
    assert box.evaluate("box => box.scrollTop") == 200
    assert box.locator("th.key").bounding_box()["y"] == pytest.approx(box.bounding_box()["y"], abs=3)


def test_the_first_click_on_a_header_puts_the_best_first(visit):
    table = visit("live/t.d/index.html").locator("table").first
    headers = [text.strip() for text in table.locator("th").all_text_contents()]
    for header, descending in (("AP", True), ("p", False), ("rank", False), ("rank", True)):
        table.locator("th").nth(headers.index(header)).click()
        column = table.locator("tbody").first.locator(
            f"td:nth-child({headers.index(header) + 1})[data-value]"
        )
        values = column.evaluate_all("cells => cells.map((cell) => Number(cell.dataset.value))")
        assert len(values) > 20 and values == sorted(values, reverse=descending)


def test_every_page_says_which_freeze_it_shows_and_its_links_lead_somewhere(visit, sites):
    anonymous_run = next(sites.glob("anonymous/t.d/run-*.html")).relative_to(sites)
    frozen = ["anonymous/index.html", "anonymous/t.all/index.html", str(anonymous_run)]
    live = ["live/index.html", "live/t.d/run-t_d_T9_x.html", "team/t.d/index.html", "team/t.all/index.html"]
    for path in (*frozen, *live):
        page = visit(path)
        standing = (
            "Official results, frozen as final" if path in frozen else "may differ from the freeze final"
        )
        assert standing in page.locator(".standing").inner_text()
        assert path in live or "University" not in page.content()
        links = page.locator("a").evaluate_all("links => links.map((link) => link.getAttribute('href'))")
        assert all(((sites / path).parent / link).is_file() for link in links)
