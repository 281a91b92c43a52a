"""The programs behind the runs. Each file is kept once, under its hash, however many programs have it."""

import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import file_digest, safe_name, whole_file, write_whole
from sharedtask.model.programs import Contents, Program
from sharedtask.store.files import DamagedError


class KeptPrograms:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _listing(self, key: str) -> Path:
        return self.folder / f"{safe_name(key)}.json"

    def file(self, sha256: str) -> Path:
        return self.folder / "files" / safe_name(sha256)

    def keep(self, program: Program) -> None:
        """What is missing or damaged of an earlier copy is written again."""
        contents = program.contents
        for name, sha256 in contents.files.items():
            kept = self.file(sha256)
            if kept.is_file() and remembered_digest(kept) == sha256:
                continue
            with whole_file(kept) as draft:
                shutil.copyfile(program.folder / name, draft)
                with draft.open("r+b") as copy:
                    os.fsync(copy.fileno())
                if file_digest(draft) != sha256:
                    raise SharedTaskError(f"{program.folder / name} changed while it was read. Try again.")
        write_whole(self._listing(contents.key), json.dumps(asdict(contents), indent=1) + "\n")

    def contents(self, key: str) -> Contents:
        try:
            contents = Contents(**json.loads(self._listing(key).read_bytes()))
        except (OSError, ValueError, TypeError):
            raise DamagedError("the list of its files is missing or cannot be read") from None
        if contents.key != key:
            raise DamagedError("the list of its files has changed since it was stored")
        return contents

    def restore(self, key: str, folder: Path) -> None:
        """Fill an empty folder with the program as it was."""
        contents = self.contents(key)

        def copy(name: str, target: Path) -> None:
            kept = self.file(contents.files[name])
            if not kept.is_file() or remembered_digest(kept) != contents.files[name]:
                raise DamagedError(f"its file {quote(name)} is missing or has changed")
            shutil.copyfile(kept, target)

        contents.rebuild(folder, copy)
