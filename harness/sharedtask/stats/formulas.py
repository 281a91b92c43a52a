"""The formulas of the measures that are not means, each after the counts that it reads."""

import math
from collections.abc import Mapping

from sharedtask.model.counts import Counts, by_group

# right, predicted and gold, each by label
MICRO_F1 = "2 * sum(right) / sum(predicted + gold)"
MICRO_PRECISION = "sum(right) / sum(predicted)"
MICRO_RECALL = "sum(right) / sum(gold)"
MACRO_F1 = "mean(2 * right / (predicted + gold))"
MACRO_PRECISION = "mean(right / predicted)"
MACRO_RECALL = "mean(right / gold)"
WEIGHTED_F1 = "sum(gold * 2 * right / (predicted + gold)) / sum(gold)"
MATTHEWS = (
    "covariance = units * sum(right) - sum(predicted * gold); "
    "covariance / sqrt((units ** 2 - sum(predicted ** 2)) * (units ** 2 - sum(gold ** 2)))"
)
BALANCED_ACCURACY = "sum(right / gold) / sum(gold > 0)"
KAPPA = (
    "n = sum(gold); chance = sum(predicted * gold); "
    "where(n * n > chance, (n * sum(right) - chance) / (n * n - chance), undefined)"
)
# gold and given, which are the labels' places on a scale, the squares of both, and their products
QUADRATIC_KAPPA = (
    "chance = squares - 2 * gold * given / units; "
    "where(chance > 0, 1 - (squares - 2 * products) / chance, undefined)"
)

# length and reference_length; matches and ngrams, by order. An order with no match is smoothed as in mteval.
BLEU = (
    "smoothed = where(matches > 0, matches, 0.5 ** cumsum(matches == 0)); "
    "brevity = exp(min(0, 1 - reference_length / length)); "
    "where(sum(matches) > 0, 100 * brevity * exp(mean(log(smoothed / ngrams))), 0)"
)
# matches, ngrams and reference_ngrams, by order. Recall counts twice as much as precision.
CHRF = (
    "orders = sum(ngrams * reference_ngrams > 0); "
    "precision = sum(matches / ngrams) / orders; "
    "recall = sum(matches / reference_ngrams) / orders; "
    "100 * 5 * precision * recall / (4 * precision + recall)"
)
# edits and reference_length
TER = "100 * where(reference_length > 0, edits / reference_length, edits > 0)"

# The counts of `summands`
SUM = "value"
# The counts of `logarithms`
GEOMETRIC_MEAN = "exp(logarithm / units)"

# What stands for a measure on one unit, where its own formula would give a perfect answer a low score.
_UNIT_F1 = f"where(sum(predicted + gold) > 0, {MICRO_F1}, undefined)"
_UNIT_PRECISION = f"where(sum(predicted) > 0, {MICRO_PRECISION}, undefined)"
_UNIT_RECALL = f"where(sum(gold) > 0, {MICRO_RECALL}, undefined)"
_IS_RIGHT = "squares == 2 * products"
# sacrebleu's sentence BLEU, which leaves out the orders that are longer than the segment.
_SENTENCE_BLEU = BLEU.replace(
    "mean(log(smoothed / ngrams))", "sum(where(ngrams > 0, log(smoothed / ngrams), 0)) / sum(ngrams > 0)"
)
ON_ONE_UNIT = {
    **dict.fromkeys((MICRO_F1, MACRO_F1, WEIGHTED_F1, MATTHEWS, by_group(MATTHEWS), KAPPA), _UNIT_F1),
    **dict.fromkeys((MICRO_PRECISION, MACRO_PRECISION), _UNIT_PRECISION),
    **dict.fromkeys((MICRO_RECALL, MACRO_RECALL, BALANCED_ACCURACY), _UNIT_RECALL),
    QUADRATIC_KAPPA: _IS_RIGHT,
    BLEU: _SENTENCE_BLEU,
}

BOUNDS = {
    **dict.fromkeys(ON_ONE_UNIT, (0.0, 1.0)),
    GEOMETRIC_MEAN: (0.0, 1.0),
    **dict.fromkeys((MATTHEWS, KAPPA, QUADRATIC_KAPPA), (-1.0, 1.0)),
    BLEU: (0.0, 100.0),
    CHRF: (0.0, 100.0),
    TER: (0.0, math.inf),
}
BOUNDS |= {by_group(formula): BOUNDS[formula] for formula in (MATTHEWS, QUADRATIC_KAPPA)}

# trec_eval raises a lower value to this one, so that one topic at 0 does not make gm_map 0.
GEOMETRIC_FLOOR = 0.00001


def summands(values: Mapping[str, float]) -> Counts:
    return Counts.of({unit: {"value": value} for unit, value in values.items()})


def logarithms(values: Mapping[str, float]) -> Counts:
    return Counts.of(
        {unit: {"logarithm": math.log(max(value, GEOMETRIC_FLOOR))} for unit, value in values.items()}
    )
