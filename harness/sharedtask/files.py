"""Hashes, safe names, and writes that appear whole or not at all."""

import hashlib
import json
import marshal
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PACKAGE = Path(__file__).resolve().parent
# A wheel carries tasks/ and baselines/ inside the package; a checkout has them at its root.
BUNDLED = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parents[1]
DRAFT = ".draft-"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*values: object) -> str:
    """The sha256 of values that JSON can hold."""
    return sha256(json.dumps(values, sort_keys=True).encode())


def plain_digest(values: Iterable[object]) -> str:
    """Several times as fast as `digest`, for Python's own numbers and texts, and lists or tuples of them."""
    # Version 2 is the last that writes equal values alike, whether or not they are one object.
    return sha256(marshal.dumps(list(values), 2))


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def code_digest(*places: Path) -> str:
    """The hash of the Python source in these files and folders."""
    sources = [file for place in places for file in (sorted(place.rglob("*.py")) or [place])]
    return digest([file_digest(source) for source in sources])


def safe_name(name: str) -> str:
    """One path component that stands for `name`, and that no other name gets."""
    encoded = quote(name, safe="+=,()", errors="backslashreplace").replace("~", "%7E")
    if encoded.startswith((".", "-")):
        encoded = f"%{ord(encoded[0]):X}{encoded[1:]}"
    if not 0 < len(encoded) <= 150 or encoded.endswith("."):
        encoded = f"{encoded[:120]}~{digest(name)[:16]}"
    return encoded


def write_synced(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft's path, which becomes `path` by one rename if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{uuid.uuid4().hex}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str) -> None:
    with whole_file(path) as draft:
        write_synced(draft, content.encode())


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A draft folder that becomes `path` by one rename if the block succeeds."""
    draft = path.with_name(f"{DRAFT}{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
