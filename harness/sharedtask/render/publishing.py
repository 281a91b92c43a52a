"""Puts a finished site in its folder. No draft is ever inside it, since the folder may be public."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sharedtask.errors import SharedTaskError

# Lists what the report wrote, so that the next one removes that and nothing else.
MARKER = ".sharedtask-report"


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


@contextmanager
def published(folder: Path) -> Iterator[Path]:
    """A private folder to write the site in. If the block succeeds, it replaces the report in `folder`."""
    marker = folder / MARKER
    if folder.exists() and not marker.is_file() and (not folder.is_dir() or any(folder.iterdir())):
        raise SharedTaskError(f"{folder} is neither empty nor an earlier report. Choose another folder.")
    with tempfile.TemporaryDirectory(prefix="sharedtask-report-") as draft:
        yield Path(draft)
        names = sorted(entry.name for entry in Path(draft).iterdir())
        listing = "".join(f"{name}\n" for name in names)
        folder.mkdir(parents=True, exist_ok=True)
        # Listed before they arrive, so that the next report also removes what a killed one left.
        with marker.open("a") as stream:
            stream.write(f"\n{listing}")
        # Old pages go, since one from before an anonymous report would give the names away.
        ours = set(marker.read_text().split())
        for entry in folder.iterdir():
            if entry.name in ours:
                _remove(entry)
        for name in names:
            shutil.move(Path(draft, name), folder / name)
        marker.write_text(listing)
