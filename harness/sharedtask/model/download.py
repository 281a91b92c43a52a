"""Downloads, checked against their hashes before anything appears in the data folder."""

import logging
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from sharedtask.errors import SharedTaskError
from sharedtask.files import file_digest
from sharedtask.model.spec import Download
from sharedtask.reading.archives import DAMAGED, decompressed, is_tar, tar_members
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
    if archive.name.endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return _unpacked(archive)
    if is_tar(archive.name):
        plain = archive.with_name("plain.tar")
        with archive.open("rb") as packed, plain.open("wb") as copy:
            shutil.copyfileobj(decompressed(packed), copy)
        # A spec may pass such an archive on as it is, so it is kept beside its files.
        return {**_unpacked(plain), Path(archive.name): archive}
    return {Path(archive.name): archive}


def _unpacked(archive: Path) -> dict[Path, Path]:
    unpack = pooch.Unzip if archive.suffix == ".zip" else pooch.Untar
    files = unpack(extract_dir="unpacked")(str(archive), "download", None)
    return {Path(file).relative_to(archive.with_name("unpacked")): Path(file) for file in files}


def _member(archive: Path, name: str) -> bytes:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            if name in zipped.namelist():
                return zipped.read(name)
    else:
        with archive.open("rb") as packed:
            for member, content in tar_members(packed):
                if content and member.name == name:
                    return content.read()
    raise OSError(f"the archive has no file {name}")


def _check(path: Path, wanted: Download) -> None:
    if (found := file_digest(path)) != wanted.sha256.lower():
        raise SharedTaskError(
            f"{wanted.url} is not the expected file: its sha256 is {found}, and the spec says "
            f"{wanted.sha256}. Nothing was kept."
        )
