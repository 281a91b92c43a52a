"""LambdaMART on the selected features."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sharedtask.errors import SharedTaskError
from sharedtask.model.records import UnitScores
from sharedtask.quantumclef.kinds.ranking_features.letor import HIGHEST_LABEL
from sharedtask.quantumclef.kinds.ranking_features.protocol import RankerProtocol
from sharedtask.quantumclef.kinds.ranking_features.queries import Queries
from sharedtask.reading.arrays import Array
from sharedtask.retrieval.measures import names
from sharedtask.retrieval.measures.ranking import score_rankings

if TYPE_CHECKING:
    from sharedtask.quantumclef.kinds.ranking_features.split import Split


def score_features(
    protocol: RankerProtocol, split: "Split", features: Sequence[int], measures: Sequence[str]
) -> UnitScores:
    gains = [2**label - 1 if protocol.gain == "exponential" else label for label in range(HIGHEST_LABEL + 1)]
    predicted = _predict(protocol, split, np.array(features) - 1, gains)
    test, top = split.test, names.depth(measures)
    rankings, qrels = {}, {}
    for query, end, size in zip(test.ids, np.cumsum(test.sizes), test.sizes, strict=True):
        labels, scores = test.labels[end - size : end], predicted[end - size : end]
        order = np.lexsort((labels, -scores) if protocol.ties == "worst-first" else (-scores,))
        rankings[query] = [str(row) for row in order[:top]]
        qrels[query] = {str(row): label for row, label in enumerate(labels.tolist())}
    asked = {name: _with_gains(name, gains[: test.labels.max() + 1]) for name in measures}
    computed = score_rankings(rankings, qrels, list(asked.values()))
    result = {name: dict(computed[asked[name]]) for name in measures}
    for name, values in result.items():
        least = names.parse(name).params.get("rel", 1)
        for query in (query for query, judged in qrels.items() if max(judged.values()) < least):
            if protocol.no_relevant == "skip":
                del values[query]
            elif protocol.no_relevant == "one" and not names.is_count(name):
                values[query] = 1.0
    return result


def _with_gains(name: str, gains: list[int]) -> str:
    measure = names.parse(name)
    if measure.NAME != "nDCG" or measure.params.keys() & {"gains", "dcg"}:
        return name
    given = {**measure.params, "gains": {label: gain for label, gain in enumerate(gains) if gain != label}}
    return f"nDCG({','.join(f'{key}={value!r}'.replace(' ', '') for key, value in given.items())})"


def _predict(protocol: RankerProtocol, split: "Split", columns: Array, gains: list[int]) -> Array:
    try:
        import lightgbm
    except OSError as error:
        raise SharedTaskError(
            f"LightGBM cannot load ({error}). Install OpenMP: "
            "`apt install libgomp1`, or `brew install libomp`."
        ) from None

    def selected(part: Queries) -> Array:
        return (
            part.features if len(columns) == part.features.shape[1] else part.features.take(columns, axis=1)
        )

    parameters: dict[str, Any] = {
        "objective": protocol.objective,
        "num_leaves": protocol.leaves,
        "learning_rate": protocol.learning_rate,
        "min_data_in_leaf": protocol.min_data_in_leaf,
        "early_stopping_round": protocol.early_stopping,
        "metric": "ndcg",
        "eval_at": [protocol.validation_cutoff],
        "label_gain": gains,
        "deterministic": protocol.deterministic,
        "force_col_wise": True,
        "num_threads": protocol.threads,
        "seed": 0,
        "verbosity": -1,
    }
    train = lightgbm.Dataset(selected(split.train), np.array(split.train.labels), group=split.train.sizes)
    validation = train.create_valid(
        selected(split.validation), np.array(split.validation.labels), group=split.validation.sizes
    )
    model = lightgbm.train(parameters, train, protocol.max_trees, valid_sets=[validation])
    return np.asarray(model.predict(selected(split.test), num_threads=protocol.threads))
