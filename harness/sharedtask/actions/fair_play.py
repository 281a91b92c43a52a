"""Finds different teams' runs that have the same answers, or far more of the same mistakes than is usual."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sharedtask.cache import cached_folder
from sharedtask.evaluation import mistakes
from sharedtask.evaluation.parsing import parse_stored
from sharedtask.evaluation.workers import Workers
from sharedtask.files import code_digest, digest, sha256
from sharedtask.model.records import Outcome, Record, Run
from sharedtask.model.track import Track
from sharedtask.reading.text import file_bytes
from sharedtask.store.files import DamagedError
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

MOST_COMPARED = 3000
MOST_FINDINGS = 200
_CODE = code_digest(Path(mistakes.__file__))
# Yields after each run, so that the caller can do other work in between.
Steps = Generator[None, None, "Findings"]


class Sent(Record):
    team: str
    id: str
    phase: str | None
    created: str
    receipt: str | None


class Finding(Record):
    runs: list[Sent]
    """One of each team, the earliest first."""
    share: float | None = None
    """Of the better run's mistakes. None where the answers are the same."""
    usual: float | None = None


class Findings(Record):
    findings: Sequence[Finding] = ()
    more: int = 0
    """How many did not fit in the list."""
    teams: int = 0
    has_mistakes: bool = False
    not_compared: int = 0
    """The older answers whose mistakes were not compared, since there were too many."""


@dataclass
class _Answer:
    """What the runs that say the same have in common."""

    stored: StoredRun
    is_perfect: bool
    is_public: bool = False
    """A baseline or the sample run gives it."""
    by_team: dict[str, Run] = field(default_factory=dict)


def _samples(track: Track) -> list[tuple[str, bytes | None]]:
    """Each sample run's key, as its scores would have it, and its mistakes."""
    made = {
        case: track.kind.sample_run(track.manifests[case], track.input_folder(case)) for case in track.cases
    }
    samples = [{case: text.encode() for case, text in made.items() if text}]
    if track.source.sample and (path := track.finder.find(track.source.sample)) and path.is_file():
        samples.append({track.cases[0]: file_bytes(path)})
    found = []
    for contents in filter(None, samples):
        answers = {case: parse_stored(track, case, content).answer for case, content in contents.items()}
        key = digest(
            [answer and (answer.canonical or sha256(contents[case])) for case, answer in answers.items()]
        )
        found.append((key, mistakes.of_answers(track, contents, {})))
    return found


def _answers(store: TrackStore, track: Track) -> Generator[None, None, dict[str, _Answer]]:
    """Also of runs that were replaced or withdrawn. The oldest comes first."""
    answers: dict[str, _Answer] = {}
    for stored in sorted(store.history(), key=lambda stored: stored.run.created):
        run = stored.run
        scores = stored.scores(track.scoring.key) if run.outcome == Outcome.OK else None
        if scores and scores.answer_key:
            is_perfect = mistakes.is_perfect(scores, track.scoring.measures[0])
            answer = answers.setdefault(scores.answer_key, _Answer(stored, is_perfect))
            answer.is_public |= run.origin == "baseline"
            if run.is_submission and run.team:
                answer.by_team.setdefault(run.team.casefold(), run)
        yield
    return answers


def _mistakes(workers: Workers, track: Track, key: str, stored: StoredRun) -> tuple[bytes, bool]:
    """With whether they come from the answers themselves."""

    def build(folder: Path) -> None:
        answered = stored.earlier_inputs(track.input_hashes)
        found = workers.call(mistakes.of_answers, track, stored.answers(), answered)
        if found is not None:
            (folder / "marked").write_bytes(found)
        elif scores := stored.scores(track.scoring.key):
            (folder / "scored").write_bytes(mistakes.of_scores(scores, track.scoring.measures[0]))

    try:
        folder = cached_folder("mistakes", digest(track.scoring.key, key, _CODE), build)
    except DamagedError:
        return b"", False
    return next(((path.read_bytes(), path.name == "marked") for path in folder.iterdir()), (b"", False))


def _newest_of_each_team_first(answers: dict[str, _Answer]) -> list[str]:
    keys = defaultdict(list)
    for key, answer in reversed(answers.items()):
        for team in answer.by_team:
            keys[team].append(key)
    return list(dict.fromkeys(key for turn in zip_longest(*keys.values()) for key in turn if key))


def _finding(runs: Iterable[Run], **figures: Any) -> Finding:
    sent = [
        Sent(
            team=run.team or "", id=run.submission, phase=run.phase, created=run.created, receipt=run.receipt
        )
        for run in sorted(runs, key=lambda run: run.created)
    ]
    return Finding(runs=sent, **figures)


def _alike(
    answers: Sequence[_Answer], packed: Sequence[bytes], public: Sequence[bytes]
) -> tuple[list[Finding], int]:
    """The closest pairs of runs, one for each pair of teams, and how many more there are."""
    import numpy as np

    from sharedtask.stats import overlap

    shared = overlap.shared_counts([np.frombuffer(each, np.uint64) for each in (*packed, *public)])
    # Two slight changes of a baseline are alike too.
    near_public = overlap.are_alike(shared)[: len(packed), len(packed) :].any(axis=1)
    shared = shared[: len(packed), : len(packed)]
    senders = [next(iter(answer.by_team.items())) for answer in answers]
    teams = np.unique([team for team, _ in senders], return_inverse=True)[1]
    usual, shares = overlap.usual_shares(shared, teams), overlap.shares(shared)
    flagged = overlap.stand_out(shared, usual) & ~np.logical_and.outer(near_public, near_public)
    pairs = np.argwhere(np.triu(flagged & np.not_equal.outer(teams, teams)))
    pairs = pairs[np.argsort(-shares[pairs[:, 0], pairs[:, 1]], kind="stable")]
    of_teams = np.sort(teams[pairs], axis=1) @ [len(teams), 1]
    pairs = pairs[np.sort(np.unique(of_teams, return_index=True)[1])]
    found = [
        _finding(
            [senders[first][1], senders[second][1]],
            share=shares[first, second],
            usual=max(usual[first], usual[second]) or None,
        )
        for first, second in pairs[:MOST_FINDINGS]
    ]
    return found, len(pairs) - len(found)


def look_for_copies(store: TrackStore, workers: Workers, track: Track) -> Steps:
    answers = yield from _answers(store, track)
    teams = len({team for answer in answers.values() for team in answer.by_team})
    if teams < 2:
        return Findings(teams=teams)
    samples = dict(workers.call(_samples, track))
    public = [found for found in samples.values() if found]
    for key, answer in answers.items():
        if answer.is_public:
            public.append(_mistakes(workers, track, key, answer.stored)[0])
            yield
    own = {key: a for key, a in answers.items() if not (a.is_public or a.is_perfect or key in samples)}
    in_order = _newest_of_each_team_first(own)
    compared, same = {}, []
    for place, key in enumerate(in_order):
        is_shared = len(own[key].by_team) > 1
        if place < MOST_COMPARED or is_shared:
            found, is_marked = _mistakes(workers, track, key, own[key].stored)
            if found and place < MOST_COMPARED:
                compared[key] = found
            if is_shared and (found or not is_marked):
                same.append(_finding(own[key].by_team.values()))
            yield
    alike, more = (
        _alike([own[key] for key in compared], list(compared.values()), public) if compared else ([], 0)
    )
    return Findings(
        findings=[*same[:MOST_FINDINGS], *alike],
        more=more + len(same[MOST_FINDINGS:]),
        teams=teams,
        has_mistakes=bool(compared),
        not_compared=len(in_order[MOST_COMPARED:]),
    )
