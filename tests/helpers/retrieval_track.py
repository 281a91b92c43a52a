"""A small retrieval track, for the tests of what comes before and after its judgments."""

from support import spec, write

TOPICS = "1\tfirst topic\n2\tsecond topic\n3\tthird topic\n"
DOCUMENTS = "".join(f"{letter}\ttext of {letter}\n" for letter in "abcdefgh")


def track(tables="", measures=("AP",), **files):
    """Each keyword is a dataset's key, with its file's content, or with its name and content."""
    keys = []
    for key, given in ({"topics": TOPICS} | files).items():
        if given is not None:
            name, content = given if isinstance(given, tuple) else (f"{key}.tsv", given)
            write(f"tasks/{name}", content)
            keys.append(f'{key} = "{name}"')
    return spec("trec-run", list(measures), "\n".join(keys), tables=tables)


def run_text(*rankings):
    """The documents of topic 1, then of topic 2 and so on, each best first and parted by spaces."""
    return "".join(
        f"{topic} Q0 {document} {rank} {-rank} tag\n"
        for topic, ranking in enumerate(rankings, 1)
        for rank, document in enumerate(ranking.split(), 1)
    )


def run_file(name, *rankings):
    return write(f"t_{name}.txt", run_text(*rankings))
