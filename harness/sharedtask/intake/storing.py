"""Stores the checked files of one run, with the cases that its last revision already had."""

from collections.abc import Sequence
from dataclasses import dataclass

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.intake.admission import check_cap, is_baseline_name, name_for
from sharedtask.intake.checking import Checked
from sharedtask.intake.routing import Route
from sharedtask.model.records import ALL_ZERO, CaseRecord, Outcome, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.store.files import now
from sharedtask.store.runs import StoredRun, answer_path
from sharedtask.store.tracks import TrackStore


@dataclass(frozen=True)
class RunWriter:
    track: Track
    store: TrackStore
    replace: bool
    phase: Membership

    def whole_run(self, files: Sequence[Checked]) -> Run:
        """The run of these files alone, which is not stored."""
        cases = {file.route.case: self._record(file, None) for file in files}
        return self._new_run(files[0].route.run, files[0].route, None, cases)

    def store_files(self, files: Sequence[Checked]) -> StoredRun | None:
        """The run that holds the files, or None if each was refused. Each file learns what became of it."""
        for file in files:
            if any(other.route.case == file.route.case and other.content != file.content for other in files):
                file.refuse("two different files here have this name. Keep one, or rename one.")
        files = [file for file in files if file.valid]
        if not files:
            return None
        try:
            with self.store.locked():
                return self._store(files)
        except RefusalError as refusal:
            for file in files:
                file.refuse(str(refusal), refusal.remedy)
            return None

    def _store(self, files: Sequence[Checked]) -> StoredRun | None:
        name = self._name(files)
        stored = self.store.latest(name)
        self._check_name(name, stored)
        kept = self._kept_cases(stored)
        cases = dict(kept)
        for file in files:
            record = self._record(file, kept.get(file.route.case))
            objection = self._objection(stored.run, file, record) if stored else None
            if objection:
                file.refuse(objection, remedy="replace")
            else:
                cases[file.route.case] = record
        files = [file for file in files if file.valid]
        if not files:
            return None
        run = self._new_run(name, files[0].route, stored, cases)
        if stored and kept == cases == stored.run.cases and _same_team(run, stored.run):
            result = "already stored, and withdrawn" if stored.withdrawn else "already stored"
        else:
            stored = self._put(run, files, stored)
            result = self._stored_as(stored)
        for file in files:
            file.result = result
        return stored

    def _name(self, files: Sequence[Checked]) -> str:
        route = files[0].route
        sender = (route.team, route.submission) if route.has_sender and route.team else None
        name = name_for(self.store, route.run, self.phase, sender)
        if name != route.run:
            for file in files:
                file.route.run = name
        return name

    def _check_name(self, name: str, stored: StoredRun | None) -> None:
        if stored and stored.run.origin != "file":
            raise RefusalError(f"the name {quote(name)} belongs to a {stored.run.origin}. Rename the file.")
        if is_baseline_name(self.track, name) and (stored is None or stored.unreadable):
            raise RefusalError(f"the name {quote(name)} belongs to a baseline. Rename the file.")
        if stored and stored.unreadable and not self.replace:
            raise RefusalError(
                f"a damaged run is stored under this name: {stored.unreadable}", remedy="replace"
            )

    def _kept_cases(self, stored: StoredRun | None) -> dict[str, CaseRecord]:
        """The cases that a new revision takes over. One whose answer is damaged has to be sent again."""
        if stored is None:
            return {}
        return {
            case: record
            for case, record in stored.run.cases.items()
            if case in self.track.cases and not stored.answer_damage(case)
        }

    def _record(self, file: Checked, earlier: CaseRecord | None) -> CaseRecord:
        record = CaseRecord(
            input_hash=self.track.input_hashes[file.route.case],
            answer_hash=file.answer_hash,
            file=file.route.incoming.name,
            # That one depends on the truth, which may yet be corrected.
            problems=[problem for problem in file.problems if problem.message != ALL_ZERO],
            **file.facts,
        )
        return earlier if earlier and _adds_nothing(record, earlier) else record

    def _objection(self, stored: Run, file: Checked, record: CaseRecord) -> str | None:
        """Why the file may not join or follow the stored run of its name."""
        earlier, team = stored.cases.get(file.route.case), file.route.team
        if self.replace:
            return None
        if earlier and earlier.answer_hash != record.answer_hash:
            return "a different file is stored under this name. Rename this one to have both."
        if earlier and earlier.input_hash != record.input_hash:
            return "this file is stored for an earlier public input."
        if team and stored.team and team.casefold() != stored.team.casefold():
            return f"this run is stored for team {quote(stored.team)}, and not for {quote(team)}."
        return None

    def _new_run(
        self, name: str, route: Route, stored: StoredRun | None, cases: dict[str, CaseRecord]
    ) -> Run:
        track = self.track
        named = stored.run if stored and not route.team and not stored.unreadable else route
        return Run(
            task=track.task.id,
            dataset=track.stored_as,
            variant=track.variant,
            name=stored.run.name if stored and not stored.unreadable else name,
            team=named.team,
            submission=named.submission,
            origin="file",
            created=now(),
            outcome=Outcome.OK,
            cases={case: cases[case] for case in track.cases if case in cases},
            saw_other_cases=track.kind.cases_share_truth,
            phase=self.phase.phase,
            hashes=track.hashes,
            versions=track.versions,
        )

    def _put(self, run: Run, files: Sequence[Checked], earlier: StoredRun | None) -> StoredRun:
        try:
            check_cap(self.track, self.store, run.team, run.name, run.phase)
        except SharedTaskError as error:
            raise RefusalError(str(error), remedy=error.remedy) from None
        answers = {file.route.case: file.content for file in files}
        if earlier:
            answers |= {case: earlier.answer(case) for case in run.cases if case not in answers}
        return self.store.put(run, {answer_path(case): content for case, content in answers.items()})

    def _stored_as(self, stored: StoredRun) -> str:
        result = f"stored in {self.track}"
        if stored.run.phase:
            result += f", phase {stored.run.phase}"
        if stored.withdrawn:
            result += ", and still withdrawn"
        if lacking := [case for case in self.track.cases if case not in stored.run.cases]:
            result += f"; unranked until it has case {some(lacking, 10)}"
        return result


class RefusalError(SharedTaskError):
    """The run may not be stored, whatever its files hold."""


def _same_team(first: Run, second: Run) -> bool:
    return (first.team or "").casefold() == (second.team or "").casefold()


def _adds_nothing(record: CaseRecord, earlier: CaseRecord) -> bool:
    """The same answer to the same input, with no fact of a hook's that the earlier record lacks."""
    if (record.answer_hash, record.input_hash) != (earlier.answer_hash, earlier.input_hash):
        return False
    known = earlier.model_extra or {}
    return all(not value or value == known.get(key) for key, value in (record.model_extra or {}).items())
