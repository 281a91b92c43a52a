"""A participant's labels, matched to the items by id or by order."""

from collections.abc import Sequence
from itertools import pairwise

from sharedtask.errors import count, quote, some
from sharedtask.files import digest
from sharedtask.kinds.classification.cells import Cells, Row, as_text, read_cells, written_labels
from sharedtask.kinds.classification.items import check_not_flags
from sharedtask.kinds.labels import Labels, plain_label
from sharedtask.model.kind import Manifest
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import whole_number

LABEL_COLUMNS = ("label", "labels", "prediction")
# Each item's labels, sorted, in the order of the gold.
Predictions = list[tuple[str, ...]]


def read_answer(text: str, manifest: Manifest, separator: str | None, problems: Problems) -> Predictions:
    labels = Labels(manifest["labels"])
    names = [manifest["label_column"], *LABEL_COLUMNS]
    cells = read_cells(text, names, separator is not None, lambda cell: bool(labels.find(cell)), problems)
    if problems.failed:
        # The rows that could not be read would each be reported again, as missing.
        return []
    label_place = _label_place(cells, names)
    predictions = _predictions(cells, label_place, labels, separator, problems)
    id_place = _id_place(cells, manifest, label_place)
    if id_place is None:
        _check_order(cells, manifest, label_place, problems)
        return _by_order(cells.rows, predictions, manifest, problems)
    ids = manifest["ids"] or [str(number) for number in range(1, manifest["items"] + 1)]
    given = [(line, plain_label(as_text(row[id_place]))) for line, row in cells.rows]
    _refuse_row_numbers(cells, manifest, [name for _, name in given], ids)
    return _by_id(given, predictions, ids, problems)


def text_hashes(texts: Sequence[str]) -> dict[str, str]:
    return {"in_order": digest(texts), "sorted": digest(sorted(texts))}


def _check_order(cells: Cells, manifest: Manifest, label_place: int, problems: Problems) -> None:
    """Rows without ids count by their order, so rows in another order would be scored wrongly."""
    width, wanted = cells.width, manifest["text_hashes"]
    places = [place for place in range(width) if place != label_place % width]
    columns = [[as_text(row[place]) for _, row in cells.rows if place < len(row)] for place in places]
    found = [text_hashes(column) for column in columns]
    if not columns or wanted in found:
        return
    if any(hashes["sorted"] == wanted["sorted"] for hashes in found):
        raise UnreadableError(
            "the file has the input's texts in another order. Keep their order, or add their ids."
        )
    codes = {cell for cell in columns[0] if " " not in cell and whole_number(cell) is None}
    if codes and len(codes) == len(cells.rows):
        problems.warning(
            "the file seems to have ids that the input lacks. They are ignored, "
            "and the rows are taken in the order of the input."
        )


def _refuse_row_numbers(cells: Cells, manifest: Manifest, given: list[str], ids: Sequence[str]) -> None:
    """pandas and R number the rows in a first column, which can pass for ids that are in another order."""
    if not cells.header or any(cells.column(name) is not None for name in (manifest["id_column"], "id")):
        return
    counting = any(given == [str(n) for n in range(start, start + len(ids))] for start in (0, 1))
    if counting and given != list(ids) and set(given) == set(ids):
        raise UnreadableError(
            "the first column could hold the items' ids or the rows' numbers. "
            f"Call it {quote(manifest['id_column'])} if it holds the ids, and remove it otherwise."
        )


def _label_place(cells: Cells, names: Sequence[str]) -> int:
    if not cells.header:
        return -1
    places = sorted({place for name in names if (place := cells.column(name)) is not None})
    if not places:
        raise UnreadableError(f"the objects have no key {quote(names[0])}.", cells.rows[0][0])
    if len(places) > 1:
        both = " and ".join(quote(cells.header[place]) for place in places)
        raise UnreadableError(f"the columns {both} could each hold the answer. Keep only one of them.")
    return places[0]


def _id_place(cells: Cells, manifest: Manifest, label_place: int) -> int | None:
    named = [place for name in (manifest["id_column"], "id") if (place := cells.column(name)) is not None]
    if not named and (cells.width < 2 or label_place % cells.width == 0):
        if manifest["ids"] and cells.width > 1:
            raise UnreadableError(
                f"the file has no column {quote(manifest['id_column'])}. Add the items' ids."
            )
        return None
    place = named[0] if named else 0
    if manifest["ids"]:
        return place
    # The items are known by their numbers from 1. A first column may hold those, another count, or text.
    numbers = [whole_number(as_text(row[place])) for _, row in cells.rows]
    whole = [number for number in numbers if number is not None]
    if len(whole) == len(numbers) == manifest["items"] and all(b == a + 1 for a, b in pairwise(whole)):
        return None
    return place if named or 2 * len(set(whole)) > len(numbers) else None


def _predictions(
    cells: Cells, place: int, labels: Labels, separator: str | None, problems: Problems
) -> Predictions:
    respelled: set[str] = set()
    predictions: Predictions = []
    could_be_header = cells.rows[0][0] if cells.rows and not cells.header else None
    for line, row in cells.rows:
        written = written_labels(row[place], separator)
        if row[place] is None or (separator is None and not written):
            problems.error("the row has no label. Give every item one.", line, "no label")
        elif separator is None and len(written) > 1:
            problems.error("the row has several labels, and this task takes one.", line, "several")
        check_not_flags(written, line, problems)
        found = set()
        for spelling in written:
            label = labels.find(spelling)
            if label is None:
                advice = " If this is a header, call the column 'label'." if line == could_be_header else ""
                problems.error(
                    f"{quote(spelling)} is not a label. The labels are: {some(labels.known, 30)}.{advice}",
                    line,
                    "label",
                )
                continue
            if label != plain_label(spelling) and spelling not in respelled:
                respelled.add(spelling)
                problems.warning(f"{quote(spelling)} is read as the label {quote(label)}.", line, "spelling")
            found.add(label)
        predictions.append(tuple(sorted(found)))
    return predictions


def _by_order(
    rows: list[Row], predictions: Predictions, manifest: Manifest, problems: Problems
) -> Predictions:
    items = manifest["items"]
    if len(predictions) < items or any(predictions[items:]):
        problems.error(
            f"the file has {count(len(rows), 'row')}, and there are {count(items, 'item')}. "
            "Write one row for each item, in the order of the input.",
            rows[items][0] if len(rows) > items else None,
        )
    elif manifest["ids"]:
        problems.warning("the file has no ids, so its rows are taken in the order of the input.")
    return predictions[:items]


def _by_id(
    given: list[tuple[int, str]], predictions: Predictions, ids: Sequence[str], problems: Problems
) -> Predictions:
    known = set(ids)
    if given and not any(name in known for _, name in given):
        line, name = given[0]
        raise UnreadableError(
            f"{quote(name)} is not an item's id, and nor is any other in its column. "
            f"The ids are: {some(ids, 3)}.",
            line,
        )
    lines: dict[str, int] = {}
    found: dict[str, tuple[str, ...]] = {}
    for (line, name), labels in zip(given, predictions, strict=True):
        if name not in known:
            problems.error(
                f"no item has the id {quote(name)}. Correct it, or remove the row.", line, "unknown"
            )
        elif lines.setdefault(name, line) != line:
            problems.error(f"the id {quote(name)} is on line {lines[name]} too. Keep one.", line, "repeated")
        found[name] = labels
    for number, name in enumerate(ids, 1):
        if name not in found:
            problems.error(
                f"the id {quote(name)} is missing. It is on line {number} of the input, test.jsonl.",
                cause="missing",
            )
    return [found.get(name, ()) for name in ids]
