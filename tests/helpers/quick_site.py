"""A site in the tests' own process, behind Django's test client. Workers' jobs are done with each request.

It starts in a fraction of a second. What depends on processes, sockets or time needs `live_site.Site`.
"""

import os
import shutil
import time
from contextlib import ExitStack, chdir
from functools import cache
from pathlib import Path
from unittest import mock

import httpx
from django.conf import settings
from django.core.cache import caches
from django.db import connection
from django.test import Client

from live_site import Site, Team
from sharedtask.actions.workers import open_workers
from sharedtask.server.setup import Setup

URL = "http://127.0.0.1"


@cache
def _empty_database(folder):
    from sharedtask.server.processes.starting import open_database

    folder.mkdir()
    with chdir(folder), mock.patch.dict(os.environ):
        os.environ.pop("DATABASE_URL", None)
        open_database(Setup(url=URL))
        connection.close()
    # The browser's tests leave an event loop in this thread.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *settings.PASSWORD_HASHERS]
    return folder / "server/database.sqlite3"


class QuickSite(Site):
    url = URL

    def __init__(self, root):
        super().__init__(root)
        self._held = ExitStack()
        self.transport = httpx.MockTransport(self._respond)
        self.http = httpx.Client(base_url=URL, transport=self.transport)

    def __exit__(self, *details):
        self.stop()

    def start(self):
        database = _empty_database(Path(os.environ["SHAREDTASK_CACHE"]).with_name("empty-site"))
        from sharedtask.server import live, templating
        from sharedtask.server.accounts import throttle
        from sharedtask.server.locks import holding
        from sharedtask.server.processes.chores import Chores
        from sharedtask.server.processes.starting import prepare

        setup = Setup(url=URL)
        with chdir(self.root):
            setup.make_folders()
        if not (setup.folder / database.name).exists():
            shutil.copyfile(database, setup.folder / database.name)
        settings.SETUP, settings.FILE_UPLOAD_TEMP_DIR = setup, str(setup.folder / "incoming")
        connection.close()
        connection.settings_dict["NAME"] = setup.folder / database.name
        for cached in (live.live, live.kept_open, templating.notices):
            cached.cache_clear()
        throttle._limiter.storage.reset()
        caches["default"].clear()
        self.said = prepare(setup)
        self._chores = Chores()
        self._held.close()
        self._held.enter_context(holding("files-0"))
        self.work()

    def stop(self):
        self._held.close()
        connection.close()

    def work(self):
        """Until the queue is empty and no chore is left."""
        from sharedtask.server.live import live
        from sharedtask.server.models import Lane
        from sharedtask.server.processes.worker import next_submission

        live().current(thorough=True)
        with open_workers(1, None) as workers:
            while any(
                next_submission(f"{lane}-0", lane, workers) for lane in Lane.values
            ) or self._chores.do_next(workers):
                pass
            self._chores.look_after_tables(workers, rested=True)

    def _respond(self, request):
        self.work()
        headers = {name: value for name, value in request.headers.items() if not name.startswith("content-")}
        # A request that waits for a worker does that worker's job.
        clock = mock.Mock(monotonic=time.monotonic, sleep=lambda seconds: self.work())
        with mock.patch("sharedtask.server.submissions.inputs.time", clock):
            response = Client(enforce_csrf_checks=True).generic(
                request.method,
                request.url.raw_path.decode(),
                request.read(),
                request.headers.get("content-type", ""),
                headers=headers,
            )
        content = b"".join(response.streaming_content) if response.streaming else response.content
        cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
        self.work()
        return httpx.Response(
            response.status_code, headers=[*response.headers.items(), *cookies], content=content
        )

    def teams(self, *names):
        from sharedtask.server.teams.members import make_team, make_token

        return [Team(self, name, make_token(make_team(name, approved=True), "")) for name in names]

    def team(self):
        from sharedtask.server.models import Team

        return self.teams(f"team{Team.objects.count():04}")[0]

    @property
    def first_link(self):
        from sharedtask.server.accounts.links import first_organiser_link

        self._first_link = first_organiser_link() or self._first_link
        return self._first_link.removeprefix(URL)
