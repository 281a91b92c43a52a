"""Collections from ir_datasets. They download what is not here yet, so `fetch` calls them first."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sharedtask.errors import SharedTaskError, quote


def _lacks_package(name: str, error: ImportError) -> SharedTaskError:
    return SharedTaskError(
        f"The ir_datasets dataset {quote(name)} needs a further package ({error}). "
        "Install it where sharedtask is installed, and fetch again."
    )


@contextmanager
def _opened(name: str) -> Iterator[Any]:
    import ir_datasets

    try:
        dataset = ir_datasets.load(name)
    except KeyError:
        raise SharedTaskError(
            f"ir_datasets has no dataset {quote(name)}. See https://ir-datasets.com."
        ) from None
    except ImportError as error:
        raise _lacks_package(name, error) from None
    if not dataset.has_qrels():
        raise SharedTaskError(f"The ir_datasets dataset {quote(name)} has no qrels. Name one of its subsets.")
    try:
        yield dataset
    except ImportError as error:
        raise _lacks_package(name, error) from None
    except (OSError, RuntimeError, AttributeError) as error:
        raise SharedTaskError(f"ir_datasets could not get {quote(name)}: {error}") from None


def qrels_text(name: str) -> str:
    with _opened(name) as dataset:
        return "".join(
            f"{qrel.query_id} {getattr(qrel, 'subtopic_id', 0)} {qrel.doc_id} {qrel.relevance}\n"
            for qrel in dataset.qrels_iter()
        )


def queries(name: str, field: str | None = None) -> dict[str, str]:
    """Each query's text: its `field`, or else the one that the dataset prefers."""
    with _opened(name) as dataset:
        if not dataset.has_queries():
            return {}
        fields = [known for known in dataset.queries_cls()._fields if known != "query_id"]
        if field and field in fields:
            return {query.query_id: str(getattr(query, field)) for query in dataset.queries_iter()}
        if not field and hasattr(dataset.queries_cls(), "default_text"):
            return {query.query_id: query.default_text() for query in dataset.queries_iter()}
    raise SharedTaskError(
        f"The queries of {quote(name)} have no {f'field {quote(field)}' if field else 'default text'}. "
        f"Set the dataset's query_field to one of these: {', '.join(fields)}."
    )


def document_ids(name: str) -> Iterator[str]:
    with _opened(name) as dataset:
        if not dataset.has_docs():
            raise SharedTaskError(f"The ir_datasets dataset {quote(name)} has no documents.")
        for doc in dataset.docs_iter():
            yield doc.doc_id


def documents(name: str, wanted: Collection[str]) -> dict[str, str]:
    with _opened(name) as dataset:
        if not hasattr(dataset.docs_cls(), "default_text"):
            raise SharedTaskError(
                f"The documents of {quote(name)} have no default text. Give their texts in a file."
            )
        return {doc.doc_id: doc.default_text() for doc in dataset.docs_iter() if doc.doc_id in wanted}
