"""The curves of a report, whose runs have long names that carry their datasets."""

import re
from pathlib import Path

import numpy as np

from shown import shown
from support import spec, write

TEAMS = ["Red", "UniversityOfSomewhereFarAway", "AnotherVeryLongNameOfATeam", "YetAnotherLongNameOfATeam"]


def label_starts(path):
    """Where each run's name starts in a plot, in points from its left edge."""
    found = re.findall(r'<!-- +(t_\S+) -->\s*<g transform="translate\((\S+) ', Path(path).read_text())
    return {label: float(left) for label, left in found}


def test_curves_join_a_run_across_datasets_and_name_it_whole_with_its_warning(campaign):
    write("tasks/qrels", "".join(f"{n} 0 a {n % 3 > 0:d}\n{n} 0 b {n % 2}\n" for n in range(40)))
    write("tasks/run", "".join(f"{n} Q0 a 1 9 r\n{n} Q0 b 2 {n % 2} r\n" for n in range(40)))
    data = 'run = "run"\nqrels = "qrels"\n'
    others = "".join(f"[datasets.{name}]\n{data}" for name in "ef")
    task = spec("relevance-prediction", ["nACC"], data + others, tables="[protocol]\nk = 2")
    random = np.random.default_rng(0)
    for name in (f"t_{dataset}_{case}_{team}_x" for dataset in "def" for case in range(10) for team in TEAMS):
        write(f"in/{name}", "".join(f"{a} {b}\n" for a, b in random.integers(0, 2, (20, 2))))
    assert campaign.add(task, "in")["valid"].all()
    campaign.report("site")

    assert label_starts("site/t.all/t-all-curve-1.svg").keys() == {f"t_{team}_x§" for team in TEAMS}
    assert "one standard deviation. § Its authors" in Path("site/t.all/index.html").read_text()
    starts = label_starts("site/t.d/t-d-curve-1.svg")
    assert len(starts) == 4 and all(30 < left < 460 - 5 * len(label) for label, left in starts.items())
    floats = shown("tex", dataset="all").split(r"\begin{table}")[1:]
    assert len(floats) > 1 and all("had access to all folds" in text for text in floats)
