"""The lab's CSVs, HetRec's Last.fm files, and a generated dataset."""

import random
from collections import Counter
from pathlib import Path

from sharedtask.errors import SharedTaskError
from sharedtask.model.source import Files
from sharedtask.quantumclef.kinds.recommendation_features.interactions import (
    Content,
    Interactions,
    Pairs,
    hold_out,
)
from sharedtask.quantumclef.kinds.recommendation_features.source import RecommendationSource
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import number, reading

MOST_FEATURES = 1_000_000
LARGEST_VALUE = 1e30
STRENGTH_COLUMNS = ("Value", "Rating", "Interaction", "Data", "Weight")
GENRES, PLANTED, SYNTHETIC_FEATURES = 10, 20, 60


def _pairs(path: Path, first: str, second: str) -> Pairs:
    with reading(path) as problems:
        table = TableFile(path, (first, second), problems)
        strength = [column for column in STRENGTH_COLUMNS if table.has(column)][:1]
        pairs = set()
        for line, (left, right, *value) in table.rows(first, second, *strength):
            pairs.add((table.index(left, first, line), table.index(right, second, line)))
            if value and number(value[0]) == 0:
                problems.error(
                    f"every row is an interaction, and this one's {strength[0]} is 0. Remove the row or "
                    f"the column.",
                    line,
                    "zero",
                )
        if not pairs and not problems.failed:
            problems.error("the file has no rows.")
    return pairs


def _content(path: Path, features: int | None) -> Content:
    columns, limit = ("ItemID", "FeatureID", "Value"), features or MOST_FEATURES
    content: dict[tuple[int, int], float] = {}
    with reading(path) as problems:
        table = TableFile(path, columns, problems)
        for line, cells in table.rows(*columns):
            item, feature = table.index(cells[0], "ItemID", line), table.index(cells[1], "FeatureID", line)
            value = table.number(cells[2], "Value", line)
            if feature >= limit:
                problems.error(f"feature {feature} is outside 0 to {limit - 1}.", line, "range")
            elif not 0 <= value <= LARGEST_VALUE:
                problems.error(f"the value {value:g} is outside 0 to {LARGEST_VALUE:g}.", line, "value")
            elif content.setdefault((item, feature), value) != value:
                problems.error(
                    f"item {item} has another value for feature {feature}. Keep one row.", line, "twice"
                )
        if not content and not problems.failed:
            problems.error("the file has no rows.")
    return content


def _commonest_tags(path: Path, listens: Pairs, features: int) -> Content:
    artists = {artist for _, artist in listens}
    tagged = [(artist, tag) for artist, tag in _pairs(path, "artistID", "tagID") if artist in artists]
    counts = Counter(tag for _, tag in tagged)
    if len(counts) < features:
        raise SharedTaskError(
            f"{path}: the artists have {len(counts):,} tags, and the spec asks for {features:,}."
        )
    places = {tag: place for place, tag in enumerate(sorted(counts, key=lambda tag: (-counts[tag], tag)))}
    return {(artist, places[tag]): 1.0 for artist, tag in tagged if places[tag] < features}


def _synthetic(seed: int, features: int) -> tuple[Pairs, Content]:
    """Users keep to one genre. The first 20 features hint at an item's genre, and the rest are noise."""
    draw = random.Random(seed).random
    users, items = range(400), range(600)

    def chance(item: int, feature: int) -> float:
        if feature >= PLANTED:
            return 0.05 + 0.05 * (feature % 4)
        return 0.75 if feature % GENRES == item % GENRES else 0.02

    content = {
        (item, feature): 1.0
        for item in items
        for feature in range(features)
        if draw() < chance(item, feature)
    }
    pairs = {
        (user, item)
        for user in users
        for item in items
        if draw() < (0.35 if user % GENRES == item % GENRES else 0.005)
    }
    return pairs, content


def load_interactions(source: RecommendationSource, files: Files) -> Interactions:
    features, notes = (
        source.features,
        [f"{source.test_share:.0%} of each user's items are held out for the test."],
    )
    if source.embedded:
        features = features or SYNTHETIC_FEATURES
        pairs, content = _synthetic(source.seed or 0, features)
    elif source.listens:
        pairs = _pairs(files["listens"], "userID", "artistID")
        content = _commonest_tags(files["tags"], pairs, features or 0)
    else:
        pairs, content = _pairs(files["urm"], "UserID", "ItemID"), _content(files["icm"], features)
        if not {item for _, item in pairs} & {item for item, _ in content}:
            raise SharedTaskError(
                f"No item of {files['icm']} occurs in {files['urm']}. Write ids the same way."
            )
        notes.append(
            "Only training data was given, so these are not the official scores. A run file made from "
            "all of that data has seen the test part."
        )
    if source.urm_test:
        train, test, notes = pairs, _pairs(files["urm_test"], "UserID", "ItemID"), []
        if both := set(train) & set(test):
            user, item = min(both)
            raise SharedTaskError(
                f"{files['urm_test']}: user {user} has item {item} in training too. Remove it from one."
            )
    else:
        train, test = hold_out(pairs, source.test_share, source.seed)
    return Interactions.of(
        train, test, content, features or 1 + max(feature for _, feature in content), notes
    )


def practice_interactions(folder: Path, features: int) -> Interactions:
    train, test = hold_out(_pairs(folder / "URM_train.csv", "UserID", "ItemID"), 0.2, 0)
    notes = ["20% of each user's public items are held out."]
    return Interactions.of(train, test, _content(folder / "ICM.csv", features), features, notes)
