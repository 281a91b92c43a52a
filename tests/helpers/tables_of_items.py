"""Small tasks whose truth is a table."""

import csv
import io
import json
import zipfile

from support import by_run, messages, write


def csv_text(**columns):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def json_lines(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def task(kind, measures, dataset, protocol="", gold=None):
    if gold is not None:
        write("gold.csv", gold)
        dataset = f'gold = "gold.csv"\n{dataset}'
    top = f'id = "t"\nkind = "{kind}"\nmeasures = {json.dumps(measures)}\n'
    return write("t.toml", f"{top}[protocol]\n{protocol}\n[datasets.d]\n{dataset}\n")


def scored(campaign, spec, **runs):
    """Each run's row of the table."""
    files = campaign.add(spec, [write(f"{name}.txt", content) for name, content in runs.items()])
    assert files["valid"].all(), messages(files)
    return by_run(campaign.table(spec))


def refusal(campaign, spec, content):
    files = campaign.add(spec, write("refused.txt", content))
    assert not files["valid"].any()
    return messages(files, "error")
