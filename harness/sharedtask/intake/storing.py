"""Stores the checked files of one run, with the cases that its last revision already had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sharedtask.errors import quote, some
from sharedtask.intake.admission import Applicant, Draft, NotAdmittedError, Policy, admit, name_for
from sharedtask.intake.checking import Checked
from sharedtask.intake.routing import Route
from sharedtask.model.records import ALL_ZERO, CaseRecord, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.store.runs import StoredRun, answer_path
from sharedtask.store.tracks import TrackStore


def applicant_of(route: Route, phase: Membership, known_by_name: bool = True) -> Applicant:
    return Applicant(
        name=route.run,
        team=route.team,
        submission=route.submission,
        origin="file",
        phase=phase,
        known_by_name=known_by_name,
    )


def case_record(track: Track, file: Checked) -> CaseRecord:
    # These depend on the truth and the scorer, which may yet be corrected.
    from_scoring = (ALL_ZERO, file.scored and file.scored.seen)
    return CaseRecord(
        input_hash=track.input_hashes[file.route.case],
        answer_hash=file.answer_hash,
        file=file.route.incoming.name,
        problems=[problem for problem in file.problems if problem.message not in from_scoring],
        **file.facts,
    )


def file_run(track: Track, applicant: Applicant, cases: Mapping[str, CaseRecord]) -> Run:
    in_order = {case: cases[case] for case in track.cases if case in cases}
    return applicant.run(track, in_order, saw_other_cases=track.kind.cases_share_truth)


@dataclass(frozen=True)
class RunWriter:
    track: Track
    store: TrackStore
    replace: bool
    phase: Membership

    def store_files(self, files: Sequence[Checked]) -> StoredRun | None:
        """The run that holds the files, or None if each was refused. Each file learns what became of it."""
        for file in files:
            if any(other.route.case == file.route.case and other.content != file.content for other in files):
                file.refuse("two different files here have this name. Keep one, or rename one.")
        files = [file for file in files if file.valid]
        if not files:
            return None
        applicant = applicant_of(files[0].route, self.phase)
        policy = Policy(replace=self.replace, advice="Rename the file.")
        try:
            added = admit(self.track, self.store, applicant, policy, partial(self._draft, applicant, files))
        except NotAdmittedError as refusal:
            for file in files:
                if file.valid:
                    file.refuse(str(refusal), refusal.remedy)
            return None
        files = [file for file in files if file.valid]
        stored = added or self.store.latest(name_for(self.store, applicant))
        if not files or stored is None:
            return None
        already = "already stored, and withdrawn" if stored.withdrawn else "already stored"
        for file in files:
            file.route.run = stored.run.name
            file.result = self._stored_as(stored) if added else already
        return stored

    def _draft(
        self, applicant: Applicant, files: Sequence[Checked], stored: StoredRun | None
    ) -> Draft | None:
        """None where the files add nothing to the stored run, or none of them may."""
        kept = self._kept_cases(stored)
        cases = dict(kept)
        answers = {}
        for file in files:
            case = file.route.case
            record = case_record(self.track, file)
            if case in kept and _adds_nothing(record, kept[case]):
                record = kept[case]
            if stored and (objection := self._objection(stored.run, file, record)):
                file.refuse(objection, remedy="replace")
            else:
                cases[case] = record
                answers[case] = file.content
        if not answers:
            return None
        if stored and not stored.unreadable and not applicant.team:
            applicant = replace(applicant, team=stored.run.team, submission=stored.run.submission)
        run = file_run(self.track, applicant, cases)
        if stored:
            if kept == cases == stored.run.cases and _same_team(run, stored.run):
                return None
            answers |= {case: stored.answer(case) for case in cases if case not in answers}
        return run, {answer_path(case): content for case, content in answers.items()}

    def _kept_cases(self, stored: StoredRun | None) -> dict[str, CaseRecord]:
        """The cases that a new revision takes over. One whose answer is damaged has to be sent again."""
        if stored is None:
            return {}
        return {
            case: record
            for case, record in stored.run.cases.items()
            if case in self.track.cases and not stored.answer_damage(case)
        }

    def _objection(self, stored: Run, file: Checked, record: CaseRecord) -> str | None:
        """Why the file may not join or follow the stored run of its name."""
        earlier = stored.cases.get(file.route.case)
        team = file.route.team
        if self.replace:
            return None
        if earlier and earlier.answer_hash != record.answer_hash:
            return "a different file is stored under this name. Rename this one to have both."
        if earlier and earlier.input_hash != record.input_hash:
            return "this file is stored for an earlier public input."
        if team and stored.team and team.casefold() != stored.team.casefold():
            return f"this run is stored for team {quote(stored.team)}, and not for {quote(team)}."
        return None

    def _stored_as(self, stored: StoredRun) -> str:
        result = f"stored in {self.track}"
        if stored.run.phase:
            result += f", phase {stored.run.phase}"
        if stored.withdrawn:
            result += ", and still withdrawn"
        if lacking := [case for case in self.track.cases if case not in stored.run.cases]:
            result += f"; unranked until it has case {some(lacking, 10)}"
        return result


def _same_team(first: Run, second: Run) -> bool:
    return (first.team or "").casefold() == (second.team or "").casefold()


def _adds_nothing(record: CaseRecord, earlier: CaseRecord) -> bool:
    """The same answer to the same input, with no fact of a hook's that the earlier record lacks."""
    if (record.answer_hash, record.input_hash) != (earlier.answer_hash, earlier.input_hash):
        return False
    known = earlier.model_extra or {}
    return all(not value or value == known.get(key) for key, value in (record.model_extra or {}).items())
