"""`import`, on small bundles of both versions."""

import shutil
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bundles import INGESTION_PROGRAM, MODEL, NUMBERS, SCORING_PROGRAM, folder, labels, lines
from live_site import zipped
from sharedtask import Campaign, SharedTaskError
from sharedtask.importing.campaigns import import_bundle
from sharedtask.importing.competition import read_competition
from support import by_run, cli, write

VERSION_2 = """
version: 2
title: Odd or even
terms: terms.md
docker_image: parity:1
enable_detailed_results: true
forum_enabled: true
pages:
  - {title: Overview, file: overview.html}
fact_sheet:
  extra: {key: extra, type: checkbox, title: "Extra data?", is_required: "true", is_on_leaderboard: "false"}
tasks:
  - {index: 0, scoring_program: scoring, ingestion_program: ingestion.zip,
     input_data: in, reference_data: ref}
  - {index: 1, scoring_program: scoring, ingestion_program: ingestion.zip,
     input_data: in, reference_data: ref2}
solutions:
  - {index: 0, path: code, tasks: [0]}
  - {index: 1, path: results, tasks: [0]}
  - {index: 2, path: short, tasks: [0]}
phases:
  - {index: 0, name: Feedback, start: 1-2-2026, end: 12-31-2096, tasks: [0], max_submissions_per_day: 3,
     public_data: in, starting_kit: code, execution_time_limit: 30}
  - {index: 1, name: Final, start: 2097-01-01, tasks: [1], max_submissions: 1, hide_output: true,
     auto_migrate_to_this_phase: true, execution_time_limit: 30}
leaderboards:
  - submission_rule: Force_Last
    columns:
      - {key: errors, index: 0, sorting: asc}
      - {key: accuracy, index: 1, sorting: desc}
      - {key: both, index: 2, computation: sum, computation_indexes: [0, 1]}
"""
VERSION_1 = """
title: Odd or even
has_registration: true
end_date: 2097-06-01
html: {overview: overview.html, terms: terms.md}
phases:
  2: {phasenumber: 2, label: Test, start_date: 2097-01-01, scoring_program: scoring, reference_data: ref2}
  1: {phasenumber: 1, label: Practice, start_date: 2026-01-01, max_submissions: 7,
      scoring_program: scoring, reference_data: ref}
leaderboard:
  leaderboards: {RESULTS: &results {label: Results, rank: 1}}
  columns:
    errors: {leaderboard: *results, rank: 2, sort: asc}
    accuracy: {leaderboard: *results, rank: 1}
    place: {leaderboard: *results, rank: 3, computed: {operation: Avg, fields: "errors, accuracy"}}
"""
OVERVIEW = '<h2>Aim</h2><p onclick="steal()">Say <b>which</b>.<script>steal()</script></p>'
pytestmark = pytest.mark.usefixtures("bubblewrap")


def bundle(description, root=Path("bundle")):
    folder(root / "scoring", SCORING_PROGRAM)
    files = {
        "competition.yaml": description,
        "terms.md": "Be fair.",
        "overview.html": OVERVIEW,
        "ingestion.zip": zipped(INGESTION_PROGRAM),
        "in/numbers.txt": lines(NUMBERS),
        "ref/labels.txt": labels(),
        "ref2/labels.txt": labels(wrong=[0]),
        "code/model.py": MODEL,
        "results/prediction.txt": labels(wrong=[1, 2, 3]),
        "short/prediction.txt": "odd\n",
    }
    return folder(root, files)


def read(path):
    return tomllib.loads(Path(path).read_text())


def test_a_bundle_of_version_2_keeps_its_rules_and_its_solutions_prove_it(monkeypatch):
    said = cli("import", shutil.make_archive("bundle", "zip", bundle(VERSION_2)), "made").stdout
    assert "The solution short does not fit task-0" in said
    assert "docker save -o tasks/image.tar parity:1" in said and "no counterpart: forum_enabled" in said

    monkeypatch.chdir("made")
    site = read("campaign.toml")
    assert site["questions"] == [
        {"key": "extra", "text": "Extra data?", "choices": ["true", "false"], "required": True}
    ]
    assert Path(site["pages"][0]).read_text() == "# Overview\n\n## Aim\n\nSay **which**.\n"
    feedback, final = site["phases"]
    assert feedback == {
        "name": "feedback",
        "tasks": ["main/task-0"],
        "opens": datetime(2026, 1, 2, tzinfo=UTC),
        "closes": datetime(2096, 12, 31, tzinfo=UTC),
        "accepts": ["file", "program"],
        "per_day": 3,
        "total": 100,
        "scores": "public",
        "public_share": 1,
        "counts": "latest",
        "downloads": ["downloads/starting_kit.zip"],
    }
    assert (final["total"], final["scores"], final["programs_from"]) == (1, "blind", "feedback")
    spec = read("tasks/main.toml")
    assert (spec["protocol"]["units"], spec["budget"]["wall_seconds"]) == ("lines", 30)

    # The ranges would take a call of the scorer for each line.
    write("tasks/main.toml", Path("tasks/main.toml").read_text().replace('units = "lines"', ""))
    campaign = Campaign()
    campaign.baseline("main", dataset="task-0")
    rows = by_run(campaign.table("main", dataset="task-0"))
    found = {name: (row["rank"], row["errors"], row["both"]) for name, row in rows.items()}
    assert found == {"code": (1, 0, 1), "results": (2, 3, 3.75)}


def test_in_version_1_5_a_phase_ends_where_the_next_starts_and_columns_go_by_rank():
    imported = import_bundle(bundle(VERSION_1), Path("made"))
    site, spec = read("made/campaign.toml"), read("made/tasks/main.toml")
    assert [(p["name"], p["closes"].date().isoformat(), p["total"]) for p in site["phases"]] == [
        ("practice", "2097-01-01", 7),
        ("test", "2097-06-01", 100),
    ]
    assert (site["registration"], site["terms"]) == ("approval", "pages/terms.md")
    assert (spec["measures"], spec["protocol"]["lower_is_better"]) == (["accuracy", "errors"], ["errors"])
    assert spec["protocol"]["detailed_results"] == ""
    assert any("'place' is left out" in note for note in imported.notes)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("title: Odd or even", "title: [Odd", r"competition.yaml:\d+: not valid YAML"),
        ("12-31-2096", "soon", "phases.0.end: 'soon' is not a date"),
        ("version: 2", "version: 3", "Only 2, and CodaLab's 1.5"),
        ("sorting: asc", "sorting: up", "columns.0.sorting"),
        ("scoring_program: scoring", "scoring_program: ../outside", "is not in the bundle"),
    ],
)
def test_a_faulty_bundle_is_refused_with_its_cause_and_leaves_nothing(old, new, fault):
    folder(Path("outside"), SCORING_PROGRAM)
    with pytest.raises(SharedTaskError, match=fault):
        import_bundle(bundle(VERSION_2.replace(old, new)), Path("made"))
    assert sorted(path.name for path in Path().iterdir()) == ["bundle", "outside"]


def test_a_scorer_that_hides_its_error_behind_a_score_is_named_and_gets_no_units():
    root = bundle(
        VERSION_2.partition("  - {index: 1, path")[0] + "phases:" + VERSION_2.partition("phases:")[2]
    )
    hiding = (
        'print("score=ERROR\\nno np.float")\nopen("/app/output/scores.txt", "w").write("errors: -0.999999")'
    )
    write(root / "scoring/score.py", hiding)
    notes = " ".join(import_bundle(root, Path("made")).notes)
    assert "stands for an error: no np.float" in notes and "nothing shows that its scorer works" in notes
    assert "units" not in Path("made/tasks/main.toml").read_text()


def test_import_overwrites_nothing():
    write("made/notes.txt", "mine")
    with pytest.raises(SharedTaskError, match="is not empty"):
        import_bundle(bundle(VERSION_2), Path("made"))


@pytest.mark.parametrize(
    ("written", "hour"), [("23:00 UTC-12", 11), ("23:00 GMT+2", 21), ("23:00 -12:00", 11), ("23:00 UTC", 23)]
)
def test_a_deadline_keeps_its_offset(written, hour):
    path = write("competition.yaml", VERSION_2.replace("12-31-2096", f'"12-31-2096 {written}"'))
    assert read_competition(path, []).phases[0].end.astimezone(UTC).hour == hour


def test_a_zone_that_is_only_named_is_refused():
    path = write("competition.yaml", VERSION_2.replace("12-31-2096", '"12-31-2096 23:00 CST"'))
    with pytest.raises(SharedTaskError, match="-12:00"):
        read_competition(path, [])


def test_the_official_column_of_version_1_5_is_in_the_first_group():
    path = write(
        "competition.yaml", VERSION_1.replace("*results, rank: 1", "{label: More, rank: 2}, rank: 1")
    )
    assert [column.key for column in read_competition(path, []).leaderboards[0].columns] == [
        "errors",
        "accuracy",
    ]


def test_a_bundle_from_windows_whose_first_kit_has_the_final_truth():
    given = bundle(VERSION_1.replace("max_submissions: 7,", "starting_kit: ref2,"))
    folder(given, {"ref/Thumbs.db": "x", "a b.png": "x", "overview.html": '<img src="a b.png">'})
    (given / "terms.md").write_bytes("Café".encode("cp1252"))
    notes = import_bundle(given, Path("made")).notes
    assert "The bundle's starting kit holds the whole truth of task-1. Is that meant?" in notes
    assert "Café" in Path("made/pages/terms.md").read_text(encoding="utf-8")
    assert Path("made/pages/a b.png").exists() and not Path("made/tasks/task-0/truth/Thumbs.db").exists()
