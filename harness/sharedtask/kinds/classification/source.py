"""The generated dataset of labelled items."""

import random

from sharedtask.kinds.items import Items

# An item's labels, sorted.
LabelSet = tuple[str, ...]


def synthetic_items() -> tuple[Items[LabelSet], Items[LabelSet]]:
    """Gold and training data: short texts on four subjects, one of them rare."""
    draw = random.Random(0).random
    subjects = ["sport"] * 9 + ["politics"] * 6 + ["science"] * 4 + ["arts"]
    items = Items[LabelSet]([], [], [])
    for number in range(1, 1401):
        label = subjects[int(draw() * len(subjects))]
        words = []
        for _ in range(14):
            subject = label if draw() < 0.7 else subjects[int(draw() * len(subjects))]
            stem = subject if draw() < 0.25 else "word"
            words.append(f"{stem}{int(draw() ** 2 * 40)}")
        items.ids.append(f"d{number}")
        items.texts.append(" ".join(words))
        items.values.append((label,))
    return items.only(range(400)), items.only(range(400, 1400))
