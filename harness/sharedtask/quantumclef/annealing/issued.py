"""The problems that the server has solved for teams, which their run files may cite."""

import secrets
from pathlib import Path

from sharedtask.files import safe_name, write_whole
from sharedtask.model.records import Record
from sharedtask.quantumclef.annealing.records import Anneal
from sharedtask.store.files import dump_sealed, load_cached
from sharedtask.store.layout import Store


class Issued(Record):
    team: str
    problem: Anneal


def new_problem_id(kind: str) -> str:
    """In the lab's form. It is long, so that no id from the lab's platform or a local annealer equals it."""
    return f"{'SA' if kind == 'S' else kind}-{10**17 + secrets.randbelow(9 * 10**17)}"


class IssuedProblems:
    """A run keeps a copy of each problem that it cites, so no table needs these."""

    def __init__(self, store: Store) -> None:
        self._folder = store.private_folder / "problems"

    def _path(self, task: str, problem_id: str) -> Path:
        return self._folder / safe_name(task.casefold()) / f"{safe_name(problem_id.lower())}.json"

    def any_for(self, task: str) -> bool:
        return self._path(task, "any").parent.is_dir()

    def save(self, task: str, team: str, problem: Anneal) -> None:
        write_whole(self._path(task, problem.problem_id), dump_sealed(Issued(team=team, problem=problem)))

    def of_team(self, task: str, team: str | None, problem_id: str) -> Anneal | None:
        """None for an id that is unknown, and equally for one that is another team's."""
        issued = load_cached(Issued, self._path(task, problem_id))
        return issued.problem if issued and issued.team.casefold() == (team or "").casefold() else None
