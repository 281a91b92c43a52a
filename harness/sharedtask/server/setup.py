"""How this server was started. `serve` settles it once, and hands it to each of its processes."""

import json
import os
import secrets
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from sharedtask.campaign import CampaignFolders
from sharedtask.environment import open_campaign
from sharedtask.files import write_whole

VARIABLE = "SHAREDTASK_SERVER_SETUP"
FOLDER = "server"
SQLITE = "SQLite"
POSTGRESQL = "PostgreSQL"


def named_database() -> str:
    return POSTGRESQL if os.environ.get("DATABASE_URL") else SQLITE


@dataclass(frozen=True)
class Setup:
    runs: str | None = None
    data: str | None = None
    host: str = "127.0.0.1"
    url: str = "http://127.0.0.1:8000"
    """The address that people open."""
    proxied: bool = False
    scheduler: str | None = None
    install: bool = False
    database: str | None = None
    """Which of the two the site last used, so that a backup never takes the other."""

    @classmethod
    def inherited(cls) -> Self:
        return cls(**json.loads(os.environ.get(VARIABLE, "{}")))

    @classmethod
    def last_used(cls) -> Self:
        path = cls().folder / "setup.json"
        return cls(**json.loads(path.read_bytes())) if path.is_file() else cls()

    def remember(self) -> None:
        remembered = asdict(self) | {"database": named_database()}
        write_whole(self.folder / "setup.json", json.dumps(remembered, indent=1) + "\n")

    @cached_property
    def campaign(self) -> CampaignFolders:
        return open_campaign(self.runs, self.data)

    @cached_property
    def folder(self) -> Path:
        """All that the server keeps beside the store. None of it may be published."""
        return self.campaign.root / FOLDER

    def make_folders(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for name in ("incoming", "uploads", "inputs", "problems", "locks"):
            (self.folder / name).mkdir(exist_ok=True)
        if not (self.folder / "secret-key").is_file():
            write_whole(self.folder / ".gitignore", "*\n")
            write_whole(self.folder / "secret-key", secrets.token_urlsafe(64))

    def start_django(self) -> None:
        import django

        self.make_folders()
        os.environ[VARIABLE] = json.dumps(asdict(self))
        os.environ["DJANGO_SETTINGS_MODULE"] = "sharedtask.server.settings"
        django.setup()
