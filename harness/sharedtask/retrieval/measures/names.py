"""From a measure's name to the ir_measures provider that computes it."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import ir_measures

from sharedtask.errors import SharedTaskError, match, quote
from sharedtask.retrieval.measures.own import OwnProvider, PatientDCG
from sharedtask.retrieval.measures.trec_eval import TrecEval, TrecEvalProvider
from sharedtask.retrieval.measures.trec_names import translated

_OWN = OwnProvider()
_ALWAYS_THERE = (
    _OWN,
    TrecEvalProvider(),
    ir_measures.pytrec_eval,
    ir_measures.judged,
    ir_measures.msmarco,
    ir_measures.compat,
)
_OPTIONAL = (ir_measures.gdeval, ir_measures.cwl_eval)


@cache
def parse(name: str) -> Any:
    """The ir_measures object. Its own parser lacks DCG, and rests on names that Python 3.14 removed."""
    registry = {**ir_measures.measures.registry, "DCG": PatientDCG(), "TrecEval": TrecEval()}
    form = re.fullmatch(r"\s*(\w+)\s*(?:\((.{0,200})\))?\s*(?:@\s*([0-9.]{1,9}))?\s*", translated(name))
    if not form:
        raise SharedTaskError(f"{quote(name)} is not a measure. Write it like nDCG@10 or P(rel=2)@5.")
    if (known := match(form[1], registry)) is None:
        raise SharedTaskError(
            f"There is no measure {quote(name)}. Write a name as ir_measures or trec_eval does. "
            "The manual's page on TREC runs lists them."
        )
    try:
        call = ast.parse(f"measure({form[2] or ''})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError("parameters need names")
        given = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
        measure = registry[known]
        if form[3]:
            given[measure.AT_PARAM] = float(form[3]) if "." in form[3] else int(form[3])
        for key, value in given.items():
            if getattr(measure.SUPPORTED_PARAMS.get(key), "dtype", None) is float and type(value) is int:
                given[key] = float(value)
        measure = measure(**given)
        measure.validate_params()
        _check_ranges(measure.params)
    except (SyntaxError, ValueError, TypeError, AssertionError) as error:
        lacking = re.search(r"(\w+)=<object", str(error))
        cause = (
            f"it needs {'a cutoff, like @10' if lacking[1] == 'cutoff' else lacking[1]}" if lacking else error
        )
        raise SharedTaskError(f"The measure {quote(name)} is not complete or not right: {cause}.") from None
    return measure


def _check_ranges(parameters: dict[str, Any]) -> None:
    if not (parameters.get("cutoff", 1) >= 1 and 1 <= parameters.get("rel", 1) < 2**31):
        raise ValueError("cutoff and rel start at 1")
    recall = parameters.get("recall", 0)
    if not 0 <= recall <= 1 or round(recall, 2) != recall:
        raise ValueError("recall is between 0 and 1, with at most two decimals")
    if any(
        type(n) is not int or not 0 <= n <= 2**20
        for pair in parameters.get("gains", {}).items()
        for n in pair
    ):
        raise ValueError("gains map whole numbers to whole numbers, from 0 up")


def is_count(name: str) -> bool:
    """Whether the measure is summed over topics."""
    measure = parse(name)
    return measure.NAME in ("NumQ", "NumRel", "NumRet") or str(measure.params.get("name")).startswith("num_")


def depth(measures: Iterable[str]) -> int | None:
    """How much of a ranking the measures read, or None for all of it."""
    parameters = [parse(name).params for name in measures]
    if any("cutoff" not in given or given.get("judged_only") for given in parameters):
        return None
    return max((int(given["cutoff"]) for given in parameters), default=1)


def provider(name: str) -> Any:
    """The provider of a measure, or a refusal where none here can compute it."""
    measure = parse(name)
    for candidate in _ALWAYS_THERE:
        if candidate.supports(measure):
            return candidate
    advice = "No provider of ir_measures computes it from plain qrels with these parameters."
    for candidate in _OPTIONAL:
        if candidate.supports(measure):
            if candidate.is_available():
                return candidate
            advice = f"It needs a further provider: {candidate.install_instructions()}"
    raise SharedTaskError(f"The measure {quote(name)} cannot be computed. {advice}")
