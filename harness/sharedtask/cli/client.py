"""Talks to a campaign's server for `submit`, `status` and `try`."""

import logging
import secrets
import stat
import tempfile
import time
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from sharedtask.errors import SharedTaskError, quote
from sharedtask.model.programs import LEFT_OUT, NO_PACKAGES, STRAY_LINK, Program, link_within

log = logging.getLogger(__name__)
TRIES = 4
# While it waits for a result, which outlasts a restart of the server.
PATIENT_TRIES = 30
PROXY_FAILURES = (502, 503, 504)


class RefusedError(SharedTaskError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _is_program(folder: Path) -> bool:
    return (folder / "program.toml").is_file()


def _pack_link(packed: zipfile.ZipFile, folder: Path, name: str) -> None:
    target = link_within(folder / name, folder)
    if target is None:
        raise SharedTaskError(f"{folder / name} {STRAY_LINK}")
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    packed.writestr(entry, Path(target).as_posix())


def _members(folder: Path) -> list[str]:
    if _is_program(folder):
        return list(Program.load(folder).files)
    inner = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if not path.is_dir())
    return [path.as_posix() for path in inner if LEFT_OUT.isdisjoint(path.parts)]


def _zipped(folder: Path, scratch: Path) -> Path:
    archive = scratch / f"{folder.resolve().name}.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for name in _members(folder):
            path = folder / name
            if path.is_symlink() and _is_program(folder):
                _pack_link(packed, folder, name)
            elif path.is_symlink() or not path.is_file():
                raise SharedTaskError(f"{path} is a link, a pipe or a device. Put a plain file in its place.")
            else:
                packed.write(path, name)
    return archive


class Client(ExitStack):
    def __init__(self, server: str | None, token: str | None) -> None:
        super().__init__()
        if not server:
            raise SharedTaskError("Give the site's address, with --server or in SHAREDTASK_SERVER.")
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise SharedTaskError("Put a token from your team's page in SHAREDTASK_TOKEN.")
        self._server = server.strip().rstrip("/")
        try:
            if httpx.URL(self._server).scheme not in ("http", "https"):
                raise httpx.InvalidURL(server)
        except httpx.InvalidURL:
            raise SharedTaskError(
                f"{quote(server)} is not an address like https://lab.example.org."
            ) from None
        http = httpx.Client(
            base_url=f"{self._server}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(120, connect=10),
        )
        self._http = self.enter_context(http)

    def ask(self, method: str, path: str, tries: int = TRIES, **request: Any) -> Any:
        for attempt in range(tries):
            time.sleep(min(attempt / 2, 3))
            try:
                response = self._http.request(method, path, **request)
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
                continue
            if response.status_code not in PROXY_FAILURES or attempt == tries - 1:
                return self._content(response)
        raise SharedTaskError(f"{self._server} does not answer ({cause}). Check the address, and try again.")

    def _content(self, response: httpx.Response) -> Any:
        status = response.status_code
        try:
            content = response.json()
            if response.is_success:
                return content
            raise RefusedError(status, str(content["detail"]))
        except (ValueError, KeyError, TypeError):
            pass
        if response.has_redirect_location:
            advice = f"It points to {response.headers['Location']}. Use that site's address."
        elif status == 413:
            advice = "The upload is too large. Compress it with gzip or zip."
        else:
            advice = "Check that this is the address of the campaign's site."
        raise RefusedError(status, f"{self._server} answered {status} {response.reason_phrase}. {advice}")

    def get(self, path: str) -> Any:
        return self.ask("GET", path)

    def _require_packages(self, folder: Path) -> None:
        """Before the upload, which may be large."""
        wanted = _is_program(folder) and Program.load(folder).settings.requirements
        if wanted and not self.get("/me").get("installs", True):
            raise RefusedError(403, f"{NO_PACKAGES} Nothing was sent.")

    def send(self, paths: Sequence[Path], fields: dict[str, str | None], check: bool) -> Any:
        """The receipt. A try that is repeated has the same key, so it cannot count twice."""
        files = []
        for path in paths:
            if path.is_dir():
                self._require_packages(path)
                path = _zipped(path, Path(self.enter_context(tempfile.TemporaryDirectory())))
            elif not path.is_file():
                raise SharedTaskError(f"{path} does not exist, or is not a plain file.")
            files.append(("file", (path.name, self.enter_context(path.open("rb")))))
        return self.ask(
            "POST",
            "/checks" if check else "/submissions",
            data={name: value for name, value in fields.items() if value is not None},
            files=files,
            headers={"Idempotency-Key": secrets.token_hex(16)},
        )

    def wait(self, receipt: str) -> Any:
        pause, said = 0.1, None
        while True:
            time.sleep(pause)
            found = self.ask("GET", f"/submissions/{receipt}", tries=PATIENT_TRIES)
            if found["state"] not in ("queued", "running"):
                return found
            news = f"Queued, at place {found['place']}." if found["place"] else "Running."
            if news != said:
                log.info("%s", news)
            pause, said = min(pause * 1.3, 3), news
