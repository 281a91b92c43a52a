"""A run file's centroids and their documents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sharedtask.errors import count, quote, some
from sharedtask.files import sha256
from sharedtask.model.kind import Answer, Manifest
from sharedtask.quantumclef.annealing.problem_ids import split_problem_ids
from sharedtask.quantumclef.kinds.clustering.literals import Whole, read_objects
from sharedtask.reading.arrays import Array
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import numbered_lines

SURPLUS_CHECKED = 1000


@dataclass(frozen=True)
class Clusters:
    directions: Array
    """Each centroid, scaled so that its largest value is 1 in size."""
    members: Array
    """Each document's cluster."""


def _direction(written: Any, width: int, where: str, line: int, problems: Problems) -> Array:
    if not isinstance(written, list) or any(type(value) not in (float, Whole) for value in written):
        problems.error(f'{where} needs a "centroid" that is one flat list of numbers.', line, "centroid")
    elif len(written) != width:
        hint = "Write numbers with a decimal point." if len(written) == 2 * width else "Check the dataset."
        problems.error(
            f"{where} has a centroid of {count(len(written), 'value')}, not {width:,}. {hint}", line, "width"
        )
    elif not np.isfinite(centroid := np.array([float(value) for value in written])).all():
        problems.error(
            f"{where} has a centroid with a value that is not finite. Compute it again.", line, "finite"
        )
    elif not centroid.any():
        problems.error(
            f"{where} has a centroid of zeros, which has no cosine. Use its documents' mean.", line, "zero"
        )
    else:
        return np.asarray(centroid / np.abs(centroid).max(), np.float32)
    return np.zeros(width, np.float32)


def parse_clusters(text: str, manifest: Manifest, problems: Problems) -> Answer[Clusters]:
    wanted, ids = manifest["clusters"], manifest["documents"]
    needed = wanted * manifest["dimensions"] + len(ids)
    if text.count(",") > 10 * needed + 10**6:
        raise UnreadableError(
            f"the file has far more than the {needed:,} values that this task needs. Check the dataset."
        )
    objects, rest = read_objects(text, wanted + SURPLUS_CHECKED)
    rest, problem_ids = split_problem_ids(rest, problems)
    for line, content in numbered_lines(rest):
        problems.error(
            f"{quote(content)} follows the clusters. Only the list of problem ids may.", line, "rest"
        )
    if len(objects) != wanted:
        problems.error(
            f"the file has {count(len(objects), 'cluster')}, and this variant needs {wanted}. "
            "Check the number in its name."
        )
    rows, members, directions = {name: row for row, name in enumerate(ids)}, np.full(len(ids), -1), []
    for cluster, (line, found) in enumerate(objects):
        where, documents = f"cluster {cluster + 1}", found.get("docs")
        directions.append(_direction(found.get("centroid"), manifest["dimensions"], where, line, problems))
        if not isinstance(documents, list):
            problems.error(f'{where} needs "docs", a list of document ids.', line, "docs")
            continue
        if not documents:
            problems.error(f"{where} is empty. Give every cluster a document.", line, "empty")
        for name in documents:
            if (row := rows.get(name) if isinstance(name, str) else None) is None:
                hint = (
                    "Give ids in quotes, not row numbers."
                    if type(name) is not str
                    else f"Ids look like {quote(ids[0])}."
                )
                problems.error(f"{where} has the unknown document {quote(name)}. {hint}", line, "unknown")
            elif members[row] == cluster:
                problems.warning(
                    f"{where} lists document {quote(name)} twice. It counts once.", line, "repeated"
                )
            elif members[row] >= 0:
                problems.error(
                    f"document {quote(name)} is in cluster {members[row] + 1} and in {where}. Keep one.",
                    line,
                    "twice",
                )
            else:
                members[row] = cluster
    if len(missing := np.flatnonzero(members < 0)):
        problems.error(f"no cluster has {some(ids[row] for row in missing)}. Put every document in one.")
    if problems.failed:
        return Answer(Clusters(np.stack(directions), members))
    # In the order of their first documents, so that the file's order cannot settle a tie.
    order = np.argsort(np.unique(members, return_index=True)[1])
    clusters = Clusters(np.stack(directions)[order], np.argsort(order)[members])
    canonical = sha256(clusters.directions.tobytes() + clusters.members.tobytes())
    return Answer(clusters, wanted, problem_ids, canonical)
