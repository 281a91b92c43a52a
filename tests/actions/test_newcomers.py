"""`init`, and a kind from outside."""

import json
import re

from support import blocks, by_run, cli, messages, program, shell, tool, write


def test_init_copies_a_task_with_its_baselines_and_overwrites_nothing():
    cli("init", "--task", "1b")
    write("baselines/1B/all-features/main.py", "from sharedtask.participant import Case\nCase().answer([0])")
    tool("make")
    shell("make baseline flags='--only all-features'")
    assert json.loads(shell("make -s table flags='--format json'"))["rows"][0]["size"] == 1
    assert "overwrites nothing" in cli("init", "--task", "1B", code=2).stderr


def labelling():
    code = blocks("docs/new-kind.md", "python")[1]
    spec = blocks("docs/new-kind.md", "toml")[1]
    assert len(code.splitlines()) < 60
    write("tasks/items.csv", "text,label\n1,odd\n2,even\n3,odd\n5,odd\n")
    return code, spec


def test_the_manuals_kind_gets_validation_sandbox_tables_and_report(campaign):
    code, spec = labelling()
    write("draft/labelling.py", code)
    cli("init", "--task", write("draft/labels.toml", spec))
    campaign.export("labels", "public")
    assert "has 1 labels. Write 4" in messages(campaign.validate("public", write("short", "odd")))
    campaign.add("all", write("labels_A_x.txt", "ODD\r\n" * 4))
    answers = (
        "case.answer(['even', 'odd'][int(n) % 2] for n in (case.input / 'texts.txt').read_text().split())"
    )
    assert campaign.run("labels", program("parity", answers))["isolation"][0] in ("bubblewrap", "landlock")
    rows = by_run(campaign.table("labels", reference="labels_A_x"))
    assert [rows["local_parity"][key] for key in ("accuracy", "wins", "ties")] == [1, 1, 3]
    assert "0.7500" in (campaign.report("site").parent / "labels.mine" / "index.html").read_text()


def test_a_kind_comes_from_another_package_by_entry_point():
    code, spec = labelling()
    write("site/labelling.py", code)
    write("site/labelling-1.dist-info/METADATA", "Name: labelling\nVersion: 1\n")
    write(
        "site/labelling-1.dist-info/entry_points.txt", "[sharedtask.kinds]\nlabelling = labelling:Labelling\n"
    )
    write("tasks/labels.toml", spec.replace("labelling.py:Labelling", "labelling"))
    assert "stored in task labels" in cli("add", "labels", write("x", "odd\n" * 4), PYTHONPATH="site").stdout


def test_help_and_validate_load_no_heavy_library():
    for arguments in (["--help"], ["validate", "1A", write("1A_MQ2007_SA_A_x.txt", "1")]):
        loaded = set(re.findall(r"\| +(\w+)$", cli(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr, re.M))
        assert "typer" in loaded and not loaded & {
            "pandas",
            "scipy",
            "sklearn",
            "lightgbm",
            "dimod",
            "pyarrow",
        }
