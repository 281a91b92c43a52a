"""A run file's annealing: its name gives the method, and its problem ids lead to types and times."""

from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.model.file_hooks import FileHooks, SentFile
from sharedtask.quantumclef.annealing.issued import IssuedProblems
from sharedtask.quantumclef.annealing.problem_ids import UUID
from sharedtask.quantumclef.annealing.records import Anneal, AnnealerType, CaseAnnealing, Declared
from sharedtask.reading.problems import Problems
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import reading

TYPES: dict[str, AnnealerType] = {"S": "S", "SA": "S", "Q": "Q", "QPU": "Q", "H": "H", "E": "E"}
TIME_COLUMNS = ("time_us", "annealing_us", "time")
OTHER_FOLDS = (
    "this file is written like QuantumCLEF's, and may have been made for other folds. This task draws "
    "folds of its own, which number other rows. The score is right only if the file was made from this "
    "task's export."
)


@dataclass(frozen=True)
class ProblemIdCheck(FileHooks):
    """Holds a file's problem ids against its name, the server's problems and the organiser's list."""

    listed: Declared
    issued: IssuedProblems | None = None
    annealer_offered: bool = False

    def check_file(self, file: SentFile, problems: Problems) -> CaseAnnealing | None:
        if file.cited is None and not file.method:
            return None
        if file.cited is None and file.method:
            problems.warning(
                "there is no last line of problem ids, like ['SA-12'], so the annealing time is unknown."
            )
        ids = list(file.cited or ())
        measured = self._measured(file, ids)
        others = [name for name in ids if name not in measured]
        declared = {name: self.listed[name.lower()] for name in others if name.lower() in self.listed}
        unknown = self._unknown(file, [name for name in others if name not in declared], problems)
        # Problems that this server solved speak for a file made from this task's input.
        from_elsewhere = others or (file.method and not ids)
        other_folds = bool(from_elsewhere and file.manifest.get("seeded_folds"))
        if other_folds:
            problems.warning(OTHER_FOLDS)
        _check_name_against(measured, file.method, problems)
        methods = {name: _method(name, declared) for name in others}
        contrary = [name for name in others if file.method and methods[name] not in (None, file.method)]
        if contrary:
            solved = "not solved" if file.method == "QA" else "solved"
            problems.warning(
                f"the name says {file.method}, but problem {quote(contrary[0])} was {solved} by a QPU. "
                "The run is scored, and stays out of the comparison of annealers."
            )
        return CaseAnnealing(
            ledger=list(measured.values()),
            problem_ids=ids,
            method=file.method,
            declared=declared,
            conflict=bool(contrary),
            unknown_ids=unknown,
            other_folds=other_folds,
        )

    def _measured(self, file: SentFile, ids: list[str]) -> dict[str, Anneal]:
        if self.issued is None or not self.issued.any_for(file.task):
            return {}
        found = {name: self.issued.of_team(file.task, file.team, name) for name in ids}
        return {name: problem for name, problem in found.items() if problem}

    def _unknown(self, file: SentFile, unlisted: list[str], problems: Problems) -> list[str]:
        """The ids to flag. Where no server has issued any, a file's ids come from elsewhere as a rule."""
        served = self.annealer_offered or (self.issued and self.issued.any_for(file.task))
        if unlisted and served:
            problems.warning(
                f"problem {quote(unlisted[0])} is not one that this campaign's server solved for this team "
                "and task, so the annealing time is unknown."
            )
            return unlisted
        if unlisted and self.listed:
            problems.warning(
                f"problem {quote(unlisted[0])} is not in the list of problems, "
                "so the annealing time is unknown."
            )
        return []


def _check_name_against(measured: dict[str, Anneal], method: str | None, problems: Problems) -> None:
    """The run keeps its twin, since a measured type needs no name to vouch for it."""
    for name, problem in measured.items():
        if method and (method == "SA") != (problem.type == "S"):
            problems.warning(
                f"the name says {method}, but the server solved problem {quote(name)} with annealer "
                f"{problem.type}. Tables show the type that the server used."
            )
            return


def _method(problem_id: str, declared: Declared) -> str | None:
    if problem_id in declared:
        return "QA" if declared[problem_id][0] in ("Q", "H") else "SA"
    if UUID.fullmatch(problem_id):
        return "QA"
    return "SA" if problem_id.upper().startswith(("SA-", "E-")) else None


def read_problems(path: Path | None) -> Declared:
    """Each problem id in lower case, with its type and microseconds."""
    declared: Declared = {}
    if path:
        with reading(path) as problems:
            table = TableFile(path, ["problem_id", "type"], problems)
            column = next((column for column in TIME_COLUMNS if table.has(column)), None)
            if not column:
                problems.error("there is no column time_us, with each problem's time in microseconds.")
            for line, (name, written, time) in table.rows("problem_id", "type", column) if column else ():
                entry = (TYPES.get(written.upper(), "S"), table.number(time, "time_us", line))
                if not name:
                    problems.error("the row has no problem id.", line, "id")
                elif written.upper() not in TYPES:
                    problems.error(f"the type {quote(written)} is none of S, Q, H and E.", line, "type")
                elif entry[1] < 0:
                    problems.error("the time is negative.", line, "negative")
                elif declared.setdefault(name.lower(), entry) != entry:
                    problems.error(
                        f"problem {quote(name)} is listed twice, differently. Keep one row.", line, "twice"
                    )
    return declared
