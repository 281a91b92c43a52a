"""The campaign as a static site that works from a file, with no network."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.analysis.combined import combine
from sharedtask.analysis.model import Row, Table, View
from sharedtask.model.records import Place
from sharedtask.render import formats, latex, markdown, notes, pairs, plots
from sharedtask.render.canvas import Picture
from sharedtask.render.grids import lay_out
from sharedtask.render.layout import Document, Note
from sharedtask.render.naming import slug, table_folder
from sharedtask.render.participation import participation_grids
from sharedtask.render.publishing import published
from sharedtask.render.run_page import RunPages, units_csv
from sharedtask.render.side_by_side import side_by_side
from sharedtask.render.templating import ASSETS, environment
from sharedtask.render.unit_plot import unit_plot

# Each format's ending after the table's name.
DOWNLOADS = {"tex": ".tex", "csv": ".csv", "md": ".md", "json": ".json", "units": "-scores-by-unit.csv"}


@dataclass(frozen=True)
class Page:
    folder: str
    document: Document
    tables: Sequence[Table]
    combined: bool

    @property
    def summary(self) -> str:
        if self.combined and not self.tables[0].view.overall:
            return f"The runs side by side on {', '.join(table.scoring.dataset for table in self.tables)}."
        return self.document.verdict

    @property
    def dataset_notes(self) -> list[str]:
        """A dataset's first note says whether it stands in for the real one, so it goes with every score."""
        return list(dict.fromkeys(note for table in self.tables for note in table.scoring.notes[:1]))


@dataclass(frozen=True)
class Heading:
    """What every page of a site starts with."""

    title: str
    standing: str
    official: bool
    unreleased: bool


def _heading(tables: Sequence[Table]) -> Heading:
    view, title = tables[0].view, "Campaign results"
    if view.team:
        title = f"Results for {view.teams.get(view.team.casefold(), view.team)}"
    return Heading(
        title,
        _standing(tables),
        official=all(table.view.is_frozen and not table.view.unreleased for table in tables),
        unreleased=view.unreleased,
    )


def _standing(tables: Sequence[Table]) -> str:
    """One phase may be released while another is live."""
    if len({(table.view.is_frozen, table.view.freeze) for table in tables}) == 1 or tables[0].view.unreleased:
        return notes.standing(tables[0].view)
    if all(table.view.is_frozen for table in tables):
        return "Official results. Each table's notes name its freeze."
    return "Only the tables whose notes say so are official results."


def _pages(tables: Sequence[Table]) -> list[Page]:
    by_task: dict[tuple[str, str | None], list[Table]] = {}
    for table in tables:
        by_task.setdefault((table.scoring.task, table.scoring.variant), []).append(table)
    pages = []
    for group in by_task.values():
        if len(group) > 1:
            folder = table_folder(group[0], combined=True)
            pages.append(Page(folder, side_by_side(combine(group)), group, combined=True))
        pages += [Page(table_folder(table), lay_out(table), [table], combined=False) for table in group]
    return pages


def _runs(table: Table) -> list[Row]:
    return [row for row in (*table.rows, *table.auxiliary) if row.run]


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode())


class _Site:
    def __init__(self, tables: Sequence[Table], folder: Path, further: Mapping[Place, Picture]) -> None:
        self._tables, self._folder, self._further = tables, folder, further
        self._run_files = {
            row: f"{table_folder(table)}/run-{slug(row.name)}.html"
            for table in tables
            for row in _runs(table)
        }
        self._templates = environment(self._link)

    def _link(self, row: Row) -> str | None:
        return f"../{self._run_files[row]}" if row in self._run_files else None

    def _fill(self, template: str, path: Path, tables: Sequence[Table], **values: object) -> None:
        root = "" if path.parent == self._folder else "../"
        _write(path, self._templates.get_template(template).render(values, root=root, site=_heading(tables)))

    def write(self) -> None:
        pages = _pages(self._tables)
        for page in pages:
            self._write_table(page)
            if not page.combined:
                self._write_runs(page)
        for asset in ("style.css", "sort.js"):
            shutil.copyfile(ASSETS / asset, self._folder / asset)
        self._write_index(pages, self._tables[0].view)

    def _write_index(self, pages: Sequence[Page], view: View) -> None:
        grids = [] if view.team else participation_grids(self._tables)
        files = {"participation.tex": latex.render, "participation.md": markdown.render} if grids else {}
        for name, render in files.items():
            document = Document("participation", grids, [Note(_standing(self._tables))])
            _write(self._folder / name, render(document))
        index = self._folder / "index.html"
        self._fill(
            "index.html", index, self._tables, pages=pages, grids=grids, files=files, for_team=bool(view.team)
        )

    def _write_downloads(self, page: Page, folder: Path) -> list[str]:
        names = []
        for form, ending in DOWNLOADS.items():
            if form != "units" or all(table.view.by_unit for table in page.tables):
                names.append(page.document.key + ending)
                _write(folder / names[-1], formats.render(page.tables, form, page.combined))
        if not page.combined and pairs.needs_file(page.tables[0]):
            names.append(pairs.write_pairs(page.tables[0], folder).name)
        return names

    def _write_table(self, page: Page) -> None:
        folder, table, key = self._folder / page.folder, page.tables[0], page.document.key
        folder.mkdir()
        pictures = plots.task_pictures(page.tables) if page.combined else plots.table_pictures(table)
        if not page.combined and table.scoring.place in self._further:
            pictures = [*pictures, self._further[table.scoring.place]]
        for picture in pictures:
            for ending, content in (("svg", picture.svg), ("pdf", picture.pdf)):
                (folder / f"{key}-{picture.name}.{ending}").write_bytes(content)
        self._fill(
            "table.html",
            folder / "index.html",
            page.tables,
            document=page.document,
            pictures={f"{key}-{picture.name}": picture.caption for picture in pictures},
            files=self._write_downloads(page, folder),
            further=[] if page.combined else table.auxiliary,
        )

    def _write_runs(self, page: Page) -> None:
        table = page.tables[0]
        run_pages = RunPages(table)
        for row in _runs(table):
            path, content = self._folder / self._run_files[row], run_pages.of(row)
            stem, plot = f"{page.document.key}-{path.stem}", None
            plot_file, units_file = f"{stem}.svg", f"{stem}.csv"
            if content.units:
                plot = unit_plot(table, row.name, content.units)
                self._fill("units.svg", path.with_name(plot_file), page.tables, plot=plot)
                _write(path.with_name(units_file), units_csv(table, content.units))
            self._fill(
                "run.html",
                path,
                page.tables,
                table=table,
                page=content,
                plot=plot,
                plot_file=plot_file,
                units_file=units_file,
            )


def write_site(tables: Sequence[Table], folder: Path, further: Mapping[Place, Picture] | None = None) -> None:
    """An earlier report in the folder is replaced. A folder that holds anything else is refused.

    `further` has a picture to add to some tables' pages.
    """
    with published(folder) as draft:
        _Site(tables, draft, further or {}).write()
