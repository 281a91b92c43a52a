"""Make qrels from assessors' files, and say how far the assessors agree."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import SharedTaskError, choose, count, some
from sharedtask.files import write_whole
from sharedtask.render.spreadsheets import as_csv
from sharedtask.retrieval.judging import MOST_LABELS, RULES, Assessed, PooledPairs
from sharedtask.stats.agreement import krippendorff_alpha

log = logging.getLogger(__name__)
UNJUDGED, DISPUTED = "unjudged", "disputed"


@dataclass(frozen=True, kw_only=True)
class JudgedPair:
    topic: str
    document: str
    label: int | None
    labels: dict[str, int]
    """Each assessor's."""
    saved_as: str | None
    """The ids as a spreadsheet altered them, if one did."""

    @property
    def status(self) -> str:
        if not self.labels:
            return UNJUDGED
        if len(self.labels) == 1:
            return "single"
        return "agreed" if len(set(self.labels.values())) == 1 else DISPUTED


@dataclass(frozen=True)
class Judged:
    pairs: list[JudgedPair]
    alpha: dict[str, float | None]

    def qrels(self) -> str:
        judged = (pair for pair in self.pairs if pair.label is not None)
        return "".join(f"{pair.topic} 0 {pair.document} {pair.label}\n" for pair in judged)


def _assessors(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file stands for an assessor, so one that is named twice must not vote twice."""
    distinct = list({path.resolve(): path for path in paths}.values())
    stems = [path.stem for path in distinct]
    return {path: path.stem if stems.count(path.stem) == 1 else str(path) for path in distinct}


def _report(judged: Judged, rule: str, reviewed: bool) -> None:
    labelled = [pair for pair in judged.pairs if pair.label is not None]
    log.info(
        "%s of %s have a label, from %s, and %s are relevant.",
        f"{len(labelled):,}",
        count(len(judged.pairs), "pair"),
        count(len({name for pair in labelled for name in pair.labels}), "assessor"),
        f"{sum((pair.label or 0) >= 1 for pair in labelled):,}",
    )
    for status, fate in ((UNJUDGED, "left out"), (DISPUTED, f"settled by the {rule.lower()} label")):
        listed = [f"{pair.topic} {pair.document}" for pair in judged.pairs if pair.status == status]
        if listed:
            remedy = "review" if len(listed) > 10 and not reviewed else None
            heading = count(len(listed), f"{status} pair")
            log.warning("%s, %s: %s.", heading, fate, some(listed, 10), extra={"remedy": remedy})
    shared = count(sum(len(pair.labels) > 1 for pair in labelled), "pair")
    levels = [f"{alpha:.4f} ({level})" for level, alpha in judged.alpha.items() if alpha is not None]
    if levels:
        log.info("Krippendorff's α, over %s with several labels: %s.", shared, ", ".join(levels))
    elif any(len(pair.labels) > 1 for pair in labelled):
        log.info(
            "Krippendorff's α is undefined, since every label in the %s judged twice is the same.", shared
        )
    else:
        log.info("No pair was judged twice, so agreement is not measured.")


def _review(judged: Judged) -> str:
    rows = [
        {
            "topic": pair.topic,
            "document": pair.document,
            "label": pair.label,
            "status": pair.status,
            "saved_as": pair.saved_as,
            **{f"by {assessor}": label for assessor, label in pair.labels.items()},
        }
        for pair in judged.pairs
        if pair.status in (UNJUDGED, DISPUTED) or pair.saved_as
    ]
    return as_csv(rows) if rows else "topic,document,label,status,saved_as\n"


def judgments(
    paths: Sequence[Path],
    *,
    pools: Sequence[Path] = (),
    rule: str = "majority",
    output: Path | None = None,
    review: Path | None = None,
) -> Judged:
    """`pools` are the files that the assessors were given. `review` lists the pairs to look at again."""
    settle = RULES[choose("rule", rule, RULES)]
    read = {path.resolve() for path in (*paths, *pools)}
    for path in filter(None, (output, review)):
        if path.resolve() in read:
            raise SharedTaskError(f"{path} is one of the files to read. Write to another.")
    assessed = Assessed(PooledPairs(pools) if pools else None)
    for path, assessor in _assessors(paths).items():
        assessed.read(path, assessor)
    units = [list(labels.values()) for labels in assessed.labels.values()]
    if not any(units):
        raise SharedTaskError("No pair has a label, so there are no qrels to write.")
    if len({label for labels in units for label in labels}) > MOST_LABELS:
        raise SharedTaskError(f"There are over {MOST_LABELS:,} different labels. Check the column 'label'.")
    pairs = [
        JudgedPair(
            topic=topic,
            document=document,
            label=settle(list(labels.values())) if labels else None,
            labels=labels,
            saved_as=" ".join(assessed.restored.get((topic, document), ())) or None,
        )
        for (topic, document), labels in sorted(assessed.labels.items())
    ]
    judged = Judged(pairs, krippendorff_alpha(units))
    _report(judged, rule, reviewed=bool(review))
    if not pools:
        log.info("The ids were not checked against a pool.", extra={"remedy": "pool"})
    if output:
        write_whole(output, judged.qrels())
    if review:
        write_whole(review, _review(judged))
    return judged
