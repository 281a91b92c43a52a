"""The commands as Python methods that return DataFrames. docs/api.md has examples."""

import dataclasses
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sharedtask import machine
from sharedtask.actions.accept import accept
from sharedtask.actions.add import add
from sharedtask.actions.archive import archive, archived_table
from sharedtask.actions.baseline import baseline
from sharedtask.actions.compare import compare
from sharedtask.actions.export import export
from sharedtask.actions.fetch import fetch
from sharedtask.actions.freeze import freeze
from sharedtask.actions.judging_pool import judging_pool
from sharedtask.actions.judgments import judgments
from sharedtask.actions.list_tasks import list_tasks
from sharedtask.actions.primary import primary
from sharedtask.actions.report import report
from sharedtask.actions.rerun import rerun
from sharedtask.actions.reusability import reusability
from sharedtask.actions.run import run
from sharedtask.actions.table import table
from sharedtask.actions.tabulating import TableOptions, tables_just_made
from sharedtask.actions.validate import FilesResult, validate
from sharedtask.actions.verify import verify
from sharedtask.actions.withdraw import withdraw
from sharedtask.actions.workers import open_workers
from sharedtask.analysis.combined import combine
from sharedtask.analysis.model import Table
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.environment import open_campaign
from sharedtask.errors import SharedTaskError
from sharedtask.execution.plans import RunOptions
from sharedtask.execution.workers import WorkerPool
from sharedtask.intake.describing import Describing
from sharedtask.intake.frames import as_incoming
from sharedtask.intake.incoming import Incoming
from sharedtask.model.task import ALL
from sharedtask.remedies import with_remedies, with_remedy
from sharedtask.render import head_to_head
from sharedtask.render.data import flat_rows, overall_rows, unit_rows

PathLike = str | Path
Runs: TypeAlias = PathLike | Iterable[PathLike] | pd.DataFrame | Mapping[str, Mapping[str, float]]
Variant = str | int | None
Tags = Mapping[str, str | Sequence[str]] | None
Units = PathLike | Iterable[str | int] | None


def _listed(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _text(value: str | int | None) -> str | None:
    return None if value is None else str(value)


def _paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def _runs(runs: Runs, name: str | None) -> Sequence[Path | Incoming]:
    if isinstance(runs, Mapping | pd.DataFrame):
        return [as_incoming(runs, name)]
    if name:
        raise SharedTaskError("A run file is named by its file name, so leave `name` out.")
    return _paths(runs)


def _tags(tags: Tags) -> list[tuple[str, str]]:
    pairs = []
    for key, given in (tags or {}).items():
        values = given if isinstance(given, list | tuple | set) else [given]
        pairs += [(key.strip(), str(value).strip()) for value in values]
    return pairs


def _units(units: Units) -> Path | list[str] | None:
    if units is None or isinstance(units, str | Path):
        return _path(units)
    return [str(unit) for unit in units]


def _table_options(arguments: Mapping[str, Any]) -> TableOptions:
    """From those of a method's arguments that have the name of an option."""
    given = {
        each.name: arguments[each.name] for each in dataclasses.fields(TableOptions) if each.name in arguments
    }
    given["measures"] = _listed(given.get("measures"))
    given["where"] = _tags(given.get("where"))
    given["units"] = _units(given.get("units"))
    given["teams"] = _path(given.get("teams"))
    return TableOptions(**given)


def _rows(tables: Sequence[Table]) -> pd.DataFrame:
    return pd.DataFrame(flat_rows(tables))


def _scope(task: PathLike, dataset: str | None, variant: Variant = None) -> Scope:
    return Scope(str(task), dataset, None if variant is None else str(variant))


def _files(result: FilesResult) -> pd.DataFrame:
    result.raise_obstacles()
    files = map(with_remedies, result.files)
    return pd.DataFrame(
        [{**file.as_json(), "run": file.route.run, "team": file.route.team} for file in files]
    )


class Campaign:
    """A store and a data folder. Each method does what the command of its name does.

    A wrong argument, spec or set-up raises `SharedTaskError`, and a failing disk `OSError`.
    A bad submission is a row that says so.
    """

    def __init__(
        self,
        runs: PathLike | None = None,
        data: PathLike | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        # Settled now, so that a notebook may change its folder later.
        self._campaign = open_campaign(runs, data)
        self._jobs, self._scheduler = jobs, scheduler

    @contextmanager
    def _opened(self) -> Iterator[CampaignFolders]:
        machine.settle(os.environ)
        # The tasks of a folder that the caller has moved to are found too, after the campaign's own.
        folders = (*self._campaign.spec_folders, Path("tasks").absolute())
        try:
            yield dataclasses.replace(self._campaign, spec_folders=folders)
        except SharedTaskError as error:
            error.args = (with_remedy(str(error), error.remedy),)
            raise

    @contextmanager
    def _working(self) -> Iterator[tuple[CampaignFolders, WorkerPool]]:
        with self._opened() as campaign, open_workers(self._jobs, self._scheduler) as workers:
            yield campaign, workers

    def tasks(self) -> pd.DataFrame:
        """A row for each task and dataset, as `sharedtask list` gives."""
        with self._opened() as campaign:
            return pd.DataFrame(map(asdict, list_tasks(campaign)))

    def fetch(self, task: PathLike, *, dataset: str | None = None) -> None:
        with self._opened() as campaign:
            fetch(campaign, _scope(task, dataset))

    def export(
        self, task: PathLike, folder: PathLike, *, dataset: str | None = None, variant: Variant = None
    ) -> None:
        with self._opened() as campaign:
            export(campaign, _scope(task, dataset, variant), Path(folder))

    def baseline(
        self,
        task: PathLike,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        only: str | Sequence[str] = (),
        annealer: str = "S",
        repeats: int = 1,
        match_sizes: bool = False,
        no_sandbox: bool = False,
        install: bool = False,
    ) -> pd.DataFrame:
        """Run the baselines, and return the table."""
        with self._working() as (campaign, workers):
            return _rows(
                tables_just_made(
                    campaign,
                    baseline(
                        campaign,
                        workers,
                        _scope(task, dataset, variant),
                        only=_listed(only),
                        match_sizes=match_sizes,
                        options=RunOptions(
                            settings={"annealer": annealer},
                            repeats=repeats,
                            no_sandbox=no_sandbox,
                            install=install,
                        ),
                    ).results,
                )
            )

    def run(
        self,
        task: PathLike,
        program: PathLike,
        *,
        team: str = "local",
        id: str | None = None,
        dataset: str | None = None,
        variant: Variant = None,
        annealer: str = "S",
        repeats: int = 1,
        replace: bool = False,
        no_sandbox: bool = False,
        install: bool = False,
        tags: Tags = None,
        describe: str | None = None,
        phase: str | None = None,
    ) -> pd.DataFrame:
        """Run a program, and return its row of each table."""
        with self._working() as (campaign, workers):
            made = run(
                campaign,
                workers,
                _scope(task, dataset, variant),
                Path(program),
                team=team,
                submission=None if id is None else str(id),
                options=RunOptions(
                    settings={"annealer": annealer}, repeats=repeats, no_sandbox=no_sandbox, install=install
                ),
                replace=replace,
                phase=phase,
                describing=Describing(describe, _tags(tags)),
            )
            rows = _rows(tables_just_made(campaign, made.results))
        return rows[rows["run"] == made.entries[0].run.name].reset_index(drop=True)

    def rerun(
        self,
        task: PathLike,
        run: str | None = None,
        *,
        dataset: str | None = None,
        source: str | None = None,
        variant: Variant = None,
        hardware: bool = False,
        fresh: bool = False,
        replace: bool = False,
        no_sandbox: bool = False,
        install: bool = False,
        phase: str | None = None,
    ) -> pd.DataFrame:
        """Run a stored program again, or without `run` all of a table's, and return a row for each."""
        with self._working() as (campaign, workers):
            rows = rerun(
                campaign,
                workers,
                _scope(task, dataset, variant),
                run,
                source=source,
                options=RunOptions(no_sandbox=no_sandbox, install=install),
                hardware=hardware,
                fresh=fresh,
                replace=replace,
                phase=phase,
            ).rows
        return pd.DataFrame(
            [(r.run, r.dataset, r.variant, r.result, with_remedy(r.message, r.remedy)) for r in rows],
            columns=["run", "dataset", "variant", "result", "message"],
        )

    def validate(
        self,
        task: PathLike,
        paths: Runs,
        *,
        name: str | None = None,
        dataset: str | None = None,
        variant: Variant = None,
        team: str | None = None,
        teams: PathLike | None = None,
        problems: PathLike | None = None,
        strict: bool = False,
        feedback: PathLike | None = None,
    ) -> pd.DataFrame:
        """A row for each file: whether it is valid, and its problems.

        `paths` may also be one retrieval run, as a DataFrame or a nested dict, which is then called `name`.
        """
        with self._working() as (campaign, workers):
            return _files(
                validate(
                    campaign,
                    workers,
                    _scope(task, dataset, variant),
                    _runs(paths, name),
                    team=team,
                    teams=_path(teams),
                    problems=_path(problems),
                    strict=strict,
                    feedback=_path(feedback),
                )
            )

    def add(
        self,
        task: PathLike,
        paths: Runs,
        *,
        name: str | None = None,
        dataset: str | None = None,
        variant: Variant = None,
        team: str | None = None,
        teams: PathLike | None = None,
        problems: PathLike | None = None,
        strict: bool = False,
        feedback: PathLike | None = None,
        replace: bool = False,
        tags: Tags = None,
        describe: str | None = None,
        phase: str | None = None,
    ) -> pd.DataFrame:
        """Like `validate`, and the valid files are scored and stored."""
        with self._working() as (campaign, workers):
            return _files(
                add(
                    campaign,
                    workers,
                    _scope(task, dataset, variant),
                    _runs(paths, name),
                    team=team,
                    teams=_path(teams),
                    problems=_path(problems),
                    strict=strict,
                    feedback=_path(feedback),
                    replace=replace,
                    phase=phase,
                    describing=Describing(describe, _tags(tags)),
                )
            )

    def pool(
        self,
        task: PathLike,
        *,
        depth: int | None = None,
        size: int | None = None,
        per_team: str | int | None = None,
        unjudged: bool = False,
        seed: int = 0,
        no_text: bool = False,
        sizes: bool = False,
        phase: str | None = None,
        dataset: str | None = None,
    ) -> pd.DataFrame:
        """A row for each pair of topic and document to judge, or with `sizes`, for each topic and depth."""
        with self._working() as (campaign, workers):
            found = judging_pool(
                campaign,
                workers,
                _scope(task, dataset),
                depth=depth,
                size=size,
                per_team=_text(per_team),
                unjudged=unjudged,
                seed=seed,
                phase=phase,
                text=not (no_text or sizes),
            )
        if sizes:
            return pd.DataFrame(found.size_rows())
        return pd.DataFrame(found.rows()) if found.size else pd.DataFrame(columns=["topic", "document"])

    def judgments(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        pool: PathLike | Iterable[PathLike] = (),
        rule: str = "majority",
        output: PathLike | None = None,
        review: PathLike | None = None,
    ) -> pd.DataFrame:
        """A row for each pair, with its label. `attrs["alpha"]` has the agreement, and `output` the qrels."""
        with self._opened():
            judged = judgments(
                _paths(paths), pools=_paths(pool), rule=rule, output=_path(output), review=_path(review)
            )
        rows = pd.DataFrame({**asdict(pair), "status": pair.status} for pair in judged.pairs)
        rows["label"] = rows["label"].astype("Int64")
        rows.attrs["alpha"] = judged.alpha
        return rows

    def reusability(
        self,
        task: PathLike,
        *,
        depth: int,
        measure: str | None = None,
        per_team: str | int | None = None,
        plot: PathLike | None = None,
        phase: str | None = None,
        dataset: str | None = None,
    ) -> pd.DataFrame:
        """A row for each run, with its two scores. `attrs["kendall_tau"]` compares the two rankings."""
        with self._working() as (campaign, workers):
            found = reusability(
                campaign,
                workers,
                _scope(task, dataset),
                depth=depth,
                measure=measure,
                per_team=_text(per_team),
                phase=phase,
                plot=_path(plot),
            )
        rows = pd.DataFrame(map(asdict, found.rows))
        rows.attrs["kendall_tau"] = found.kendall_tau
        return rows

    def table(
        self,
        task: PathLike,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        reference: str | None = None,
        measures: str | Sequence[str] = (),
        test: str | None = None,
        correction: str | None = None,
        family: str | None = None,
        all_pairs: bool = False,
        per_team: str | None = None,
        where: Tags = None,
        units: Units = None,
        overall: str | None = None,
        teams: PathLike | None = None,
        anonymous: bool = False,
        at: str | None = None,
        phase: str | None = None,
        team: str | None = None,
        unreleased: bool = False,
    ) -> pd.DataFrame:
        """A row for each run, with its rank, scores and tests."""
        options = _table_options(locals())
        if archived := archived_table(self._campaign, _scope(task, dataset, variant), options, "csv"):
            return pd.read_csv(io.StringIO(archived)).drop(columns="notes")
        with self._working() as (campaign, workers):
            tables = table(campaign, workers, _scope(task, dataset, variant), options)
        return pd.DataFrame(overall_rows(combine(tables))) if overall else _rows(tables)

    def compare(
        self,
        task: PathLike,
        first: str,
        second: str,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        measure: str | None = None,
        test: str | None = None,
        correction: str | None = None,
        family: str | None = None,
        reference: str | None = None,
        per_team: str | None = None,
        where: Tags = None,
        units: Units = None,
        by_unit: bool = False,
        at: str | None = None,
        phase: str | None = None,
        team: str | None = None,
        unreleased: bool = False,
    ) -> pd.DataFrame:
        """One row, with the first run minus the second, its interval and its adjusted p."""
        options = _table_options({**locals(), "measures": measure})
        with self._working() as (campaign, workers):
            found = compare(campaign, workers, _scope(task, dataset, variant), options, first, second)
        return pd.DataFrame([head_to_head.fields(found)])

    def scores(
        self,
        task: PathLike,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        measures: str | Sequence[str] = (),
        at: str | None = None,
        phase: str | None = None,
        team: str | None = None,
        unreleased: bool = False,
    ) -> pd.DataFrame:
        """A row for each run, measure and unit."""
        options = _table_options(locals())
        with self._working() as (campaign, workers):
            tables = table(campaign, workers, _scope(task, dataset, variant), options)
        return pd.DataFrame([fields for each in tables for fields in unit_rows(each)])

    def report(
        self,
        folder: PathLike,
        *,
        test: str | None = None,
        correction: str | None = None,
        family: str | None = None,
        all_pairs: bool = False,
        per_team: str | None = None,
        where: Tags = None,
        units: Units = None,
        overall: str | None = None,
        teams: PathLike | None = None,
        anonymous: bool = False,
        at: str | None = None,
        team: str | None = None,
        by_unit: bool = False,
        program_output: bool = False,
        reusability: int | None = None,
        pooled_per_team: str | int | None = None,
        phase: str | None = None,
        unreleased: bool = False,
    ) -> Path:
        """Write the site, and return the path of its first page."""
        options = _table_options(locals())
        with self._working() as (campaign, workers):
            return report(
                campaign,
                workers,
                Path(folder),
                options,
                reusability=reusability,
                pooled_per_team=_text(pooled_per_team),
            )

    def primary(
        self, task: PathLike, run: str, *, dataset: str | None = None, variant: Variant = None
    ) -> None:
        with self._opened() as campaign:
            primary(campaign, _scope(task, dataset, variant), run)

    def withdraw(
        self,
        task: PathLike,
        run: str,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        undo: bool = False,
    ) -> None:
        with self._opened() as campaign:
            withdraw(campaign, _scope(task, dataset, variant), run, undo=undo)

    def accept(self, task: PathLike, *, dataset: str | None = None, variant: Variant = None) -> pd.DataFrame:
        """A row for each run that was stale. One with a `refusal` does not fit the new input."""
        with self._working() as (campaign, workers):
            return pd.DataFrame(map(asdict, accept(campaign, workers, _scope(task, dataset, variant))))

    def freeze(self, name: str, *, last_scores: bool = False, phase: str | None = None) -> None:
        with self._working() as (campaign, workers):
            freeze(campaign, workers, name, last_scores=last_scores, phase=phase)

    def archive(self, folder: PathLike, *, by_unit: bool = False) -> None:
        with self._working() as (campaign, workers):
            archive(campaign, workers, Path(folder), by_unit=by_unit)

    def verify(
        self,
        task: PathLike | None = None,
        *,
        dataset: str | None = None,
        variant: Variant = None,
        at: str | None = None,
    ) -> pd.DataFrame:
        """A row for each scored run, whose `result` is same, different or not checked."""
        with self._working() as (campaign, workers):
            return pd.DataFrame(
                map(asdict, verify(campaign, workers, _scope(task or ALL, dataset, variant), at=at))
            )
