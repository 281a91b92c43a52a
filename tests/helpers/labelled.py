"""A campaign with one labelled test set, as an organiser who sets nothing would have it."""

import random
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from sharedtask import Campaign
from support import write

SPEC = 'id = "toy"\nkind = "classification"\nmeasures = ["accuracy", "macro-F1"]\n'
SPEC += '[datasets.d]\ngold = "gold.csv"\n'
PHASE = '[[phases]]\nname = "main"\ntasks = ["toy"]\n'


@dataclass
class Labelled:
    root: Path
    labels: dict
    texts: dict

    @classmethod
    def make(cls, root, keys="", size=60, seed=0):
        rng = random.Random(seed)
        labels = {f"i{rng.getrandbits(32):x}": rng.choice("ab") for _ in range(size)}
        made = cls(Path(root).absolute(), labels, {name: f"the text of {name}" for name in labels})
        write(made.root / "tasks/toy.toml", SPEC)
        write(made.root / "runs/.private/public-share/seed/value", "the same in every test")
        made.settings(PHASE + keys)
        made.save()
        return made

    def settings(self, text):
        write(self.root / "campaign.toml", text)

    def save(self):
        rows = [f"{name},{self.texts[name]},{label}\n" for name, label in self.labels.items()]
        write(self.root / "tasks/gold.csv", "id,text,label\n" + "".join(rows))

    def answer(self, right=None):
        """A run file that has these items right, and the others wrong."""
        right = self.labels if right is None else set(right)
        rows = (f"{name},{label if name in right else other(label)}\n" for name, label in self.labels.items())
        return "id,label\n" + "".join(rows)

    def shares(self, scratch):
        """The public and the private ids, found from a copy of the campaign."""
        copy = Labelled.make(scratch)
        copy.labels, copy.texts = self.labels, self.texts
        copy.save()
        with chdir(copy.root):
            campaign = Campaign()
            campaign.add("toy", write("probe.csv", self.answer()), team="Probe")
            public = set(campaign.scores("toy")["unit"])
        return [n for n in self.labels if n in public], [n for n in self.labels if n not in public]


def other(label):
    return "b" if label == "a" else "a"
