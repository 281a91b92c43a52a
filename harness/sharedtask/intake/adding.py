"""Takes run files in: checks each, stores each run, and records its scores."""

import itertools
from collections.abc import Callable, Sequence

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.results import read_entry, record_scores, scorable, score_entry
from sharedtask.intake.checking import Checked, Checker
from sharedtask.intake.routing import Route
from sharedtask.intake.storing import RunWriter
from sharedtask.model.records import Outcome
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.progress import Progress
from sharedtask.reading.problems import Problem
from sharedtask.store.layout import Store
from sharedtask.store.runs import StoredRun

PhaseOf = Callable[[Track], Membership]
NO_TRUTH_IN_EXPORT = (
    "an export has no hidden truth to score a run file on. Use `validate`, or `run` for a program."
)


def _run_of(route: Route) -> tuple[str, str]:
    return str(route.track), route.run.casefold()


class Adder:
    def __init__(self, store: Store, checker: Checker, replace: bool, phase_of: PhaseOf) -> None:
        self._phase_of = phase_of
        self._store = store
        self._checker = checker
        self._replace = replace
        self._writers: dict[Track, RunWriter] = {}
        self._stored_before: dict[Track, dict[str, StoredRun | None]] = {}

    def add(self, routes: Sequence[Route]) -> list[Checked]:
        for route in routes:
            self._prepare(route)
        for track, writer in self._writers.items():
            self._stored_before[track] = writer.store.latest_of(r.run for r in routes if r.track is track)
        results: dict[int, Checked] = {}
        progress = Progress(len(routes))
        in_turn = self._checker.workers.map(self._check, sorted(routes, key=_run_of), ordered=True)
        for _, group in itertools.groupby(in_turn, lambda pair: _run_of(pair[0])):
            files = [checked for _, checked in group]
            self._take_run([file for file in files if file.valid])
            for file in files:
                file.release()
                results[id(file.route)] = file
            progress.advance(f"Checked {files[0].route.run}", len(files))
        return [results[id(route)] for route in routes]

    def _prepare(self, route: Route) -> None:
        track = route.track
        if track is None:
            return
        if track.practice:
            route.track = None
            route.problems.append(Problem("error", None, NO_TRUTH_IN_EXPORT))
            return
        if track in self._writers:
            return
        try:
            track.check_data()
            phase = self._phase_of(track)
        except SharedTaskError as error:
            route.obstacle = str(error)
        else:
            self._writers[track] = RunWriter(track, self._store.of(track), self._replace, phase)

    def _check(self, route: Route) -> Checked:
        checked = self._checker.read(route)
        return self._checker.check(checked, score=checked.valid and self._is_whole_and_new(checked))

    def _is_whole_and_new(self, file: Checked) -> bool:
        route = file.route
        if route.track is None or len(route.track.cases) > 1 or route.track.source.awaits_truth:
            return False
        stored = self._stored_before[route.track].get(route.run)
        earlier = stored.run.cases.get(route.case) if stored else None
        return earlier is None or earlier.answer_hash != file.answer_hash

    def _take_run(self, files: Sequence[Checked]) -> None:
        if not files or files[0].route.track is None:
            return
        writer = self._writers[files[0].route.track]
        if writer.track.kind.declares_scores:
            self._compare_units(writer, files[0])
        stored = writer.store_files(files)
        if stored is None:
            return
        files = [file for file in files if file.valid]
        if writer.track.source.awaits_truth:
            for file in files:
                file.result += "; unscored until the task has its truth"
        elif self._scorer_fails(writer, stored, files):
            for file in files:
                file.outcome = Outcome.SCORER_FAILED
                file.result += "; the scorer failed on it, so it is not ranked"

    def _compare_units(self, writer: RunWriter, file: Checked) -> None:
        key = writer.track.scoring.key
        others = (run for run in writer.store.runs() if run.run.name != file.route.run and not run.withdrawn)
        # The stored runs have the same units, or else the table says so.
        for other in itertools.islice(others, 3):
            scores = other.scores_as_found(key)
            if (
                file.scored
                and scores
                and (lack := file.scored.scores.lacks_units_of({other.run.name: scores}))
            ):
                file.refuse(lack)
                return

    def _scorer_fails(self, writer: RunWriter, stored: StoredRun, files: Sequence[Checked]) -> bool:
        """Record the run's scores. Where the scorer failed before, it gets another try."""
        track = writer.track
        if scored := next((file.scored for file in files if file.scored), None):
            record_scores(stored, track.scoring.key, scored)
            return scored.scores.failed
        entry = read_entry(writer.store, stored, track.scoring)
        wanting = entry.scores is None or entry.scores.failed
        if wanting and not entry.withdrawn and scorable(entry, track.input_hashes):
            entry = score_entry(self._checker.workers, track, stored, entry)
        return entry.outcome == Outcome.SCORER_FAILED
