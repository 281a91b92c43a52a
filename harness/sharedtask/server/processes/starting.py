"""`serve` and `team add`: all that comes before the first request."""

import shutil
import socket
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from sharedtask.errors import SharedTaskError, quote
from sharedtask.phases.recorded import update_record
from sharedtask.sandbox import cgroup
from sharedtask.server.locks import holding
from sharedtask.server.setup import Setup
from sharedtask.store.files import now


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and parts.path in ("", "/") and not parts.query
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("http", "https"):
        raise SharedTaskError(f"{quote(url)} is not a site's address, like https://lab.example.org.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise SharedTaskError(
            f"The site cannot listen on {host}, port {port} ({error}). Choose another --host or --port."
        ) from None


def _migrate() -> None:
    try:
        with holding("migrating"):
            executor = MigrationExecutor(connection)
            known = executor.loader.graph
            ours = [key for key in executor.loader.applied_migrations if key[0] == "server"]
            if any(key not in known.nodes for key in ours):
                raise SharedTaskError("The database was written by a later sharedtask. Upgrade to open it.")
            if executor.migration_plan(known.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except DatabaseError as error:
        raise SharedTaskError(f"The database cannot be opened: {error}") from None


def open_database(setup: Setup) -> None:
    setup.start_django()
    _migrate()


def _set_aside_unrecorded_uploads(setup: Setup) -> None:
    """Those of a web process that died before it wrote the receipt."""
    from sharedtask.server.models import Submission

    recorded = {
        code for codes in Submission.objects.values_list("receipt", "joint_receipt") for code in codes
    }
    for folder in (setup.folder / "uploads").iterdir():
        if folder.name not in recorded:
            # Kept aside, since a database restored from a backup does not know the later uploads either.
            (setup.folder / "unrecorded").mkdir(exist_ok=True)
            shutil.move(folder, setup.folder / "unrecorded" / folder.name)


def prepare(setup: Setup) -> list[str]:
    """Brings the database and the store up to date. Gives a sentence for each phase that cannot be served."""
    from sharedtask.server.live import schedule

    update_record(setup.campaign, served=now())
    _migrate()
    _set_aside_unrecorded_uploads(setup)
    unserved = []
    for table in schedule().tables.values():
        try:
            table.terms.require_share()
        except SharedTaskError as error:
            unserved.append(f"The phase {table.phase.name} is not served. {error}")
    return unserved


def serve(setup: Setup, port: int, url: str | None, jobs: int, say: Callable[[str], None]) -> None:
    # While this is the only process, so that the workers inherit a cgroup that it was delegated.
    cgroup.delegated()
    with ExitStack() as stack:
        public = _checked_url(url) if url else None
        listener = stack.enter_context(_listen(setup.host, port))
        host = socket.gethostname() if setup.host in ("0.0.0.0", "::") else setup.host
        if ":" in host:
            host = f"[{host}]"
        local = f"http://{host}:{listener.getsockname()[1]}"
        setup = replace(setup, url=public or local, proxied=bool(public))
        setup.start_django()
        try:
            stack.enter_context(holding("serve", wait=False))
        except BlockingIOError:
            raise SharedTaskError("This campaign is already being served. Stop that server first.") from None

        from sharedtask.actions.workers import open_workers
        from sharedtask.server.accounts.links import first_organiser_link
        from sharedtask.server.live import schedule
        from sharedtask.server.processes.supervisor import Supervisor

        title = schedule().site.title
        if setup.scheduler:
            # A wrong address is told here, once, and not by each worker.
            with open_workers(1, setup.scheduler):
                pass
        unserved = prepare(setup)
        setup.remember()
        say(f"Serving {title} at {local}")
        if public:
            say(f"It expects a proxy at {public}")
        for line in unserved:
            say(line)
        if link := first_organiser_link():
            say(f"Make the organiser's account with this link, which works once: {link}")
        Supervisor(listener, jobs).run()


def add_team(name: str) -> str:
    """Make an approved team, and give its token."""
    open_database(Setup.last_used())

    from sharedtask.server.models import Act
    from sharedtask.server.teams.members import make_team, make_token

    team = make_team(name, approved=True)
    Act.objects.create(who="the terminal", what=f"Made the team {team.name}.")
    return make_token(team, "Made at the terminal")
