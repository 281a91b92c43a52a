"""Each format, with names that try to be more than text."""

import csv
import io
import re
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from support import QUIET, cli, snapshot, table_json, tool, write


def table(form, *flags, **environment):
    return cli("table", "t", "--format", form, "--reference", "middle", *flags, **environment).stdout


def test_json_has_the_promised_fields(places):
    found = table_json("t", "--reference", "middle")
    assert [found[key] for key in ("task", "dataset", "measure", "reference")] == ["t", "d", "AP", "middle"]
    row = found["rows"][0]
    assert [row[key] for key in ("run", "team", "outcome", "size", "type", "annealing_us")] == [
        "best",
        "best",
        "ok",
        None,
        None,
        None,
    ]
    assert 0 < row["p"] < row["p_adjusted"] < 0.05 < row["scores"]["AP"]


def test_the_terminal_fits_80_columns_and_shows_names_as_they_are(places):
    text = table("terminal", "--all-pairs", COLUMNS="80")
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text and "…" not in text
    assert all(name in text for name in places)


def test_markdown_and_csv_keep_names_as_text(places):
    markdown = table("md")
    assert "&lt;script&gt;" in markdown and r"\[red\]b" in markdown and r"=cmd\|x" in markdown
    rows = list(csv.DictReader(io.StringIO(table("csv"))))
    assert {row["run"] for row in rows} == set(places) - {"=cmd|x"} | {"'=cmd|x"}
    assert float(rows[-1]["difference"]) < 0 and "sharedtask 0." in rows[0]["notes"]
    units = [
        row for row in csv.DictReader(io.StringIO(table("units", "--measure", "AP"))) if row["run"] == "poor"
    ]
    assert [float(row["value"]) for row in units] == list(1 / places["poor"])


def test_every_latex_float_names_its_dataset_and_only_the_first_has_the_remarks(places):
    floats = table("tex", "--all-pairs").split(r"\begin{table}")[1:]
    assert len(floats) > 2 and all("Dataset d." in text for text in floats)
    assert [number for number, text in enumerate(floats) if "could detect" in text] == [0]


def test_only_a_dataset_with_files_shows_a_data_hash(campaign, places):
    assert re.search(r"Data [0-9a-f]{8}, protocol", table("md"))
    campaign.baseline("trec", dataset="synthetic")
    assert "No data files, protocol" in cli("table", "trec", "--format", "md").stdout


def test_latex_compiles_with_its_bold_marks_and_caption(places):
    source = table("tex", "--all-pairs")
    assert re.search(r"best & \\textbf\{1\.0000\}\\rlap\{\\textsuperscript\{\$\\uparrow\$\}\}", source)
    assert "paired sign-flip test with Holm's correction, over 30 topics" in source
    write(
        "paper.tex",
        f"\\documentclass{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{source}\\end{{document}}",
    )
    done = subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"],
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout.decode()
    assert Path("paper.pdf").stat().st_size > 10_000


def test_the_same_store_gives_the_same_bytes(places):
    sites = []
    for seed in "12":
        cli("report", "site", "--test", "randomisation", "--all-pairs", PYTHONHASHSEED=seed)
        sites.append(snapshot("site"))
    assert sites[0] == sites[1] and {".svg", ".pdf", ".tex", ".csv", ".html"} <= {
        path.suffix for path in sites[0]
    }


def test_display_names_are_shown_and_anonymous_leaves_no_trace_of_a_team(campaign, add_runs):
    add_runs({"Zebra_1": [1, 2], "Zebra_2": [3, 1]}, team="Zebra")
    teams = write("teams.csv", "team,name\nzebra,Zebra University")
    assert "Zebra University" in campaign.report("site", teams=teams).read_text()
    write("site/CNAME", "mine")
    assert re.search("Team [0-9a-f]{4}<", campaign.report("site", teams=teams, anonymous=True).read_text())
    site = snapshot("site")
    assert not [path for path, content in site.items() if b"zebra" in (bytes(path) + content).lower()]
    assert site[Path("site/CNAME")] == b"mine"


def test_the_site_works_from_a_file_sorts_and_logs_no_error(campaign, places):
    index, troubles = campaign.report("site").resolve(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET).new_page(offline=True)
        page.on("console", lambda message: troubles.append(message.text))
        for event in ("pageerror", "requestfailed", "dialog"):
            page.on(event, troubles.append)
        page.goto(index.as_uri())
        page.get_by_role("link", name="Task t on d").click()
        main = page.locator("table").first
        ranked = main.locator("td.key a").all_inner_texts()
        main.get_by_role("button", name=re.compile("^AP")).dblclick()
        assert set(ranked) == set(places) and main.locator("td.key a").all_inner_texts() == ranked[::-1]
        assert page.locator("img").first.evaluate("image => image.naturalWidth") > 0
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        main.get_by_role("link", name="<script>x<").click()
        assert page.locator("h1").inner_text() == "<script>x<"
    assert troubles == []


def test_a_measure_that_is_called_like_another_column_hides_neither(campaign):
    write("tasks/s.toml", 'id = "s"\nkind = "scores"\nmeasures = ["rank", "p"]\n[datasets.d]\n')
    for run, value in (("high", 9), ("low", 5)):
        campaign.add("s", write(f"{run}.csv", f"id,rank,p\na,{value},7\nb,{value},7\n"))
    best = campaign.table("s", reference="low").iloc[0]
    assert (best["rank"], best["rank (measure)"], best["p (measure)"]) == (1, 9, 7)
    header, _, first = [
        line for line in cli("table", "s", "--format", "md").stdout.splitlines() if "|" in line
    ][:3]
    assert "rank (measure)" in header.replace("\\", "") and first.split("|")[1].strip() == "1"
