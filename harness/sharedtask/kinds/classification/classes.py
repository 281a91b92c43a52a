"""Which classes a dataset has, and the doubts that must be settled before it is scored."""

import re
from collections.abc import Collection, Iterable, Sequence

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.kinds.labels import Labels, check_spellings
from sharedtask.reading.text import normal, number

MOST_LABELS = 5000
NO_VALUE = ("na", "nan", "<na>", "#n/a", "null")
OTHER_SEPARATORS = ("|", ";", ",", "\t", "+", "/", "&", " ")


def known_labels(gold: Iterable[str], further: Iterable[str], declared: Collection[str]) -> Labels:
    """The gold's labels, and the further ones that are not those in another form."""
    own = Labels(sorted(set(map(normal, gold))))
    found = {*own.known, *(own.same(label) or normal(label) for label in further)}
    if declared:
        listed = Labels(sorted(set(map(normal, declared))))
        if unlisted := sorted(label for label in found if not listed.same(label)):
            raise SharedTaskError(f"The data has labels that [protocol] labels lacks: {some(unlisted)}.")
        found |= set(listed.known) - {listed.same(label) for label in found}
    if not 1 <= len(found) <= MOST_LABELS:
        raise SharedTaskError(f"There must be 1 to {MOST_LABELS:,} labels, and there are {len(found):,}.")
    # Sorted, so that their order says nothing of the gold.
    labels = Labels(sorted(found))
    if not declared:
        check_spellings(labels, "labels", "or list them all in [protocol] labels if they are different")
        _check_missing(own.known)
    return labels


def _check_missing(labels: Sequence[str]) -> None:
    """R and pandas have words for no value, and public test sets have -1 in place of every label."""
    words = [label for label in labels if number(label) is None]
    among_numbers = len(words) == 1 and len(labels) > 2 and words[0].casefold() in NO_VALUE
    if among_numbers or list(labels) == ["-1"]:
        raise SharedTaskError(
            f"The gold's label {quote([*words, *labels][0])} seems to stand for a missing one. "
            "Give those items their labels, or list all labels in [protocol] labels if it is a class."
        )


def check_single(labels: Labels) -> None:
    """Without `multi_label`, each combination of labels would be a class of its own."""
    bare = {label.strip("[]"): label for label in labels.known}
    for inner, label in bare.items():
        parts = [part.strip() for part in re.split("[,;|]", inner)]
        if len(parts) > 1 and all(part in bare for part in parts) and len(set(parts)) > 1:
            raise SharedTaskError(
                f"The gold's label {quote(label)} seems to be several. If it is, set multi_label = true "
                "in [protocol]. If it is one, list the labels in [protocol] labels."
            )


def check_separator(labels: Labels, sets: Collection[tuple[str, ...]], separator: str) -> None:
    """With the wrong separator, each combination of labels would be a class of its own."""
    none_is_parted = all(len(labels) < 2 for labels in sets)
    for mark in OTHER_SEPARATORS:
        for label in labels.known if mark != separator else ():
            parts = [part.strip() for part in re.split(f"{re.escape(mark)}+", label)]
            known = [part in labels.known for part in parts] if len(parts) > 1 else [False]
            joins = all(known) or (none_is_parted and (any(known) or (mark in "|;" and len(parts) > 1)))
            if joins:
                raise SharedTaskError(
                    f"The gold's label {quote(label)} seems to be several. If it is, set label_separator = "
                    f"{quote(mark)} in [protocol]. If it is one, list the labels in [protocol] labels."
                )
