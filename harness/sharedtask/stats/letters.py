"""The letters that sum up which runs differ."""

import string

import numpy as np

from sharedtask.stats.randomised import Values


def _letter(number: int) -> str:
    rounds, place = divmod(number, 26)
    return string.ascii_lowercase[place] + (str(rounds + 1) if rounds else "")


def group_letters(alike: Values) -> list[list[str]]:
    """Letters for each run, such that two runs share one exactly where they are alike."""
    runs = len(alike)
    covered = np.zeros_like(alike)
    groups: list[list[int]] = []
    for first in range(runs):
        while len(left := np.flatnonzero(alike[first] & ~covered[first])):
            members, fitting = [], alike[first] & alike[left[0]]
            for candidate in range(runs):
                if fitting[candidate]:
                    members.append(candidate)
                    fitting = fitting & alike[candidate]
            covered[np.ix_(members, members)] = True
            groups.append(members)
    letters: list[list[str]] = [[] for _ in range(runs)]
    for number, members in enumerate(sorted(groups)):
        for member in members:
            letters[member].append(_letter(number))
    return letters
