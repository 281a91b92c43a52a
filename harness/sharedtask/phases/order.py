"""Whether the order or the ids of an input give its labels away."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from sharedtask.files import write_whole
from sharedtask.model.track import Track
from sharedtask.store.tracks import TrackStore

MOST_REMOVED = 0.25
# So small an input is refused only for a pattern that chance would give once in a thousand times.
BY_CHANCE = 0.001
FEWEST_ITEMS, MOST_ITEMS = 10, 20_000
LONGEST_CYCLE = 12


@dataclass(frozen=True)
class Giveaway:
    by: str
    """`order` or `ids`."""
    removed: float
    """The part of the errors of always answering the commonest label that a guess avoids."""


def _codes(values: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _ranks(keys: Sequence[Any]) -> list[int]:
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def _by_number(positions: Sequence[int], classes: int) -> list[list[Sequence[int]]]:
    """Stretches of one label, and labels that take turns."""
    guesses: list[list[Sequence[int]]] = [[positions]]
    for cycle in sorted({*range(2, LONGEST_CYCLE + 1), classes}):
        guesses.append([[position % cycle for position in positions]])
    return guesses


def _by_spelling(ids: Sequence[str], classes: int) -> list[list[Sequence[int]]]:
    """What an id starts with, ends with, or counts."""
    numbers = [int("".join(re.findall("[0-9]+", id))[-15:] or 0) for id in ids]
    spelling: list[Sequence[int]] = [
        _ranks(ids),
        _ranks([id[::-1] for id in ids]),
        _ranks([re.sub("[0-9]+", "", id) for id in ids]),
        [len(id) for id in ids],
    ]
    return [spelling, *_by_number(numbers, classes)]


def _errors_removed(clues: list[Sequence[int]], labels: Any) -> float:
    """By a small tree that guesses each label without having seen it. 0 where chance could do as well."""
    import numpy as np
    from scipy.stats import binom
    from sklearn.tree import DecisionTreeClassifier

    features, size = np.array(clues, dtype=float).T, len(labels)
    folds = np.random.default_rng(0).permutation(size) % 5
    wrong = 0
    for fold in range(5):
        tree = DecisionTreeClassifier(max_leaf_nodes=max(8, 2 * (labels.max() + 1)), random_state=0)
        tree.fit(features[folds != fold], labels[folds != fold])
        wrong += int((tree.predict(features[folds == fold]) != labels[folds == fold]).sum())
    errors = size - int(np.bincount(labels).max())
    return 1 - wrong / errors if binom.cdf(wrong, size, errors / size) < BY_CHANCE else 0


def giveaway(ids: Sequence[str], labels: Sequence[Hashable]) -> Giveaway | None:
    import numpy as np

    sample = sorted(np.random.default_rng(0).permutation(len(labels))[:MOST_ITEMS].tolist())
    codes = np.array(_codes([labels[place] for place in sample]))
    classes = len(set(codes.tolist()))
    # Where most labels stand once, no guess can learn them.
    if classes < 2 or max(2 * classes, FEWEST_ITEMS) > len(sample):
        return None
    for by, guesses in (
        ("order", _by_number(sample, classes)),
        ("ids", _by_spelling([ids[place] for place in sample], classes)),
    ):
        for clues in guesses:
            if (removed := _errors_removed(clues, codes)) > MOST_REMOVED:
                return Giveaway(by, removed)
    return None


def refuse_telling_input(track: Track, store: TrackStore, given_before: bool = False) -> None:
    """Call this before anyone gets the input. One that teams already have is left as it is."""
    if track.demonstration or getattr(track.source, "order", None) == "keep":
        return
    refused = store.folder / ".order-refused"
    # A run that was sent without the input must not unlock it.
    if not refused.exists() and (given_before or any(stored.run.is_submission for stored in store.runs())):
        return

    def find() -> object:
        items = track.kind.ids_and_labels(track.data)
        found = items and giveaway(*items)
        return [found.by, found.removed] if found else None

    if (found := track.remembered("giveaway", find)) is None:
        refused.unlink(missing_ok=True)
        return
    write_whole(refused, "")
    by, removed = found
    mend = 'order = "shuffle"' if by == "order" else 'order = "shuffle" and id_column = ""'
    outcome = "in a shuffled order" if by == "order" else "shuffled, under new ids"
    raise track.task.file.error(
        f"the {by} of the input of {track} would give its labels away: a guess from the {by} alone "
        f"avoids {removed:.0%} of the errors of always answering the commonest label. To give it out "
        f"{outcome}, write {mend} under [datasets.{track.dataset}]. If teams are meant to use this, "
        'write order = "keep".',
        "datasets",
        track.dataset,
    )
