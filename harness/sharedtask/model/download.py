"""Downloads, checked against their hashes before anything appears in the data folder."""

import logging
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import file_digest
from sharedtask.model.spec import Download
from sharedtask.reading.archives import DAMAGED, is_archive, is_zip, members
from sharedtask.reading.problems import UnreadableError

log = logging.getLogger(__name__)


def download(wanted: Download, data_folder: Path) -> None:
    target = (data_folder / wanted.into).resolve()
    if not target.is_relative_to(data_folder.resolve()):
        raise SharedTaskError(f"into = '{wanted.into}' leads out of the data folder.")
    name = Path(urlsplit(wanted.url).path).name or "download"
    if (target / name).is_file() and file_digest(target / name) == wanted.sha256.lower():
        return
    log.info("Downloading %s%s", wanted.url, f" ({wanted.bytes:,} bytes)" if wanted.bytes else "")
    data_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=data_folder) as scratch:
        try:
            files = _retrieve(wanted, Path(scratch) / name)
        except DAMAGED as error:
            raise SharedTaskError(f"Could not fetch {wanted.url}: {error}") from None
        except UnreadableError as error:
            raise SharedTaskError(f"Could not fetch {wanted.url}: {error}") from None
        for inner, path in files.items():
            (target / inner).parent.mkdir(parents=True, exist_ok=True)
            path.replace(target / inner)


def _retrieve(wanted: Download, archive: Path) -> dict[Path, Path]:
    pooch.get_logger().setLevel(logging.WARNING)
    pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=60)(wanted.url, str(archive), None)
    if wanted.member:
        content = _member(archive, wanted.member)
        member = archive.with_name("member")
        member.write_bytes(content)
        _check(member, wanted)
        return {Path(Path(wanted.member).name): member}
    _check(archive, wanted)
    if not is_archive(archive.name):
        return {Path(archive.name): archive}
    if archive.name.endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return _unpacked(archive)
    # A spec may pass such an archive on as it is, so it is kept beside its files.
    return {**_unpacked(archive), Path(archive.name): archive}


def _unpacked(archive: Path) -> dict[Path, Path]:
    files = {}
    with archive.open("rb") as packed:
        for member in members(packed, archive.name):
            if member.leads_outside:
                raise UnreadableError(f"{quote(member.name)} points outside the archive.")
            if member.fault:
                log.warning("%s is left out, since it %s", quote(member.name), member.fault)
                continue
            target = archive.with_name("unpacked") / member.path
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(member.open(), copy)
            files[Path(member.path)] = target
    return files


def _member(archive: Path, name: str) -> bytes:
    with archive.open("rb") as packed:
        for member in members(packed, archive.name if is_zip(archive.name) else ".tar"):
            if member.name == name and not member.fault:
                return member.open().read()
    raise OSError(f"the archive has no file {name}")


def _check(path: Path, wanted: Download) -> None:
    if (found := file_digest(path)) != wanted.sha256.lower():
        raise SharedTaskError(
            f"{wanted.url} is not the expected file: its sha256 is {found}, and the spec says "
            f"{wanted.sha256}. Nothing was kept."
        )
