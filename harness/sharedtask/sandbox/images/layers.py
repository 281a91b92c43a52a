"""Rewrites an image's layers as a plain OCI layout, which is all that umoci is given to read."""

import json
import stat
import tarfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from sharedtask.errors import quote
from sharedtask.files import file_digest
from sharedtask.sandbox.images import tars
from sharedtask.sandbox.images.archive import SAVE_AGAIN, Process, Saved
from sharedtask.sandbox.runtimes import ImageError

TAG = "program"
MEDIA = "application/vnd.oci.image"
MOST_DEPTH = 100
LONGEST_PATH = 2000
LATEST_TIME = 2**33 - 1


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(name.lstrip("/"))
    if ".." in path.parts:
        raise ImageError(f"The image's entry {quote(name)} leads out of the image. {SAVE_AGAIN}")
    if len(path.parts) > MOST_DEPTH or len(name) > LONGEST_PATH:
        raise ImageError(f"The image's entry {quote(name)} has too long a name, or lies too deep.")
    return path


def _plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The entry without its owner, attributes and special modes, and such that we can read and remove it."""
    plain = tarfile.TarInfo(str(_inside(member.name)))
    # Python compares a source's time with that in its compiled file.
    plain.mtime = int(member.mtime) if 0 <= member.mtime <= LATEST_TIME else 0
    plain.mode = member.mode & 0o755 | stat.S_IRUSR | stat.S_IWUSR
    if member.isdir():
        plain.type, plain.mode = tarfile.DIRTYPE, plain.mode | stat.S_IXUSR
    elif member.issym():
        plain.type, plain.linkname = tarfile.SYMTYPE, member.linkname
    elif member.islnk():
        plain.type, plain.linkname = tarfile.LNKTYPE, str(_inside(member.linkname))
    elif member.isreg():
        plain.size = member.size
    # A device or a pipe is left as an empty file.
    return plain


def _rewrite(layer: Path, digest: str, target: Path, allowance: tars.UnpackingRoom) -> set[str]:
    """Gives the paths of the layer's symbolic links."""
    links = set()
    # A layer need not list the folders that its files are in, but they count too.
    counted: set[int] = set()
    with tars.opened(layer, "A layer of the image") as tar, tarfile.open(target, "w") as rewritten:
        for member, content in tar.members():
            plain = _plain(member)
            path = PurePosixPath(plain.name)
            folders = set(map(hash, path.parents)) - counted
            counted |= {hash(path), *folders}
            allowance.take(size=plain.size + len(plain.linkname), files=1 + len(folders))
            if plain.issym():
                links.add(plain.name)
            rewritten.addfile(plain, content)
            rewritten.members.clear()  # type: ignore[attr-defined]
        if tar.digest() != digest:
            raise ImageError(f"A layer of the image does not match its digest. {SAVE_AGAIN}")
    return links


def _write_folder(name: str, target: Path) -> None:
    """A layer that holds one folder."""
    folder = tarfile.TarInfo(name)
    folder.type = tarfile.DIRTYPE
    with tarfile.open(target, "w") as layer:
        layer.addfile(_plain(folder))


def write_layout(saved: Saved, folder: Path) -> None:
    blobs, draft = folder / "blobs" / "sha256", folder / "draft"
    blobs.mkdir(parents=True)

    def add_draft(media: str) -> dict[str, object]:
        blob = draft.replace(blobs / file_digest(draft))
        return {"mediaType": f"{MEDIA}.{media}", "digest": f"sha256:{blob.name}", "size": blob.stat().st_size}

    def add_json(media: str, content: Mapping[str, object]) -> dict[str, object]:
        draft.write_text(json.dumps(content))
        return add_draft(media)

    layers, allowance = [], tars.UnpackingRoom()
    links: set[str] = set()
    for layer, digest in zip(saved.layers, saved.config.rootfs.diff_ids, strict=True):
        links |= _rewrite(layer, digest, draft, allowance)
        layers.append(add_draft("layer.v1.tar"))
    # Docker makes the working folder as a container starts, so the layers need not have it.
    working_folder = (saved.config.config or Process()).starts_in.lstrip("/")
    if working_folder and working_folder not in links:
        _write_folder(working_folder, draft)
        layers.append(add_draft("layer.v1.tar"))
    rootfs = {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]}
    platform = {"os": saved.config.os, "architecture": saved.config.architecture}
    config = add_json("config.v1+json", {**platform, "rootfs": rootfs})
    manifest = add_json("manifest.v1+json", {"schemaVersion": 2, "config": config, "layers": layers})
    manifest["annotations"] = {"org.opencontainers.image.ref.name": TAG}
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [manifest]}))
    (folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
