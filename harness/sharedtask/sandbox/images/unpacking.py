"""An image as a folder in the cache. umoci stacks the layers, inside a sandbox of its own."""

import logging
import os
import shutil
import subprocess
import weakref
from pathlib import Path

from sharedtask.cache import cached_folder, place_in_cache
from sharedtask.errors import printable
from sharedtask.sandbox import backends, bubblewrap
from sharedtask.sandbox.images import keeping
from sharedtask.sandbox.images.archive import Process, read_archive
from sharedtask.sandbox.images.layers import TAG, write_layout
from sharedtask.sandbox.runtimes import Image, ImageError
from sharedtask.sandbox.staging import work_folder

log = logging.getLogger(__name__)
MOST_SETTINGS_BYTES = 100_000
# Raised when the same archive gives another folder.
UNPACKING = 2


def image_obstacle(backend: str) -> str | None:
    """Why images cannot run under this back end here. None if they can."""
    if backend != backends.BUBBLEWRAP:
        return f"they need the bubblewrap sandbox, and the sandbox here is {backend}"
    if not shutil.which("umoci"):
        return "umoci, which unpacks them, is not installed (`apt install umoci`)"
    return None


def _stack_layers(layout: Path, folder: Path) -> None:
    shown = {"/umoci": Path(shutil.which("umoci") or "umoci"), "/layout": layout, "/unpacked": folder}
    command = ["/umoci", "raw", "unpack", "--rootless", "--image", f"/layout:{TAG}", "/unpacked/root"]
    done = subprocess.run(
        [*bubblewrap.around_tool(shown, writable=[folder]), *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={},
        check=False,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip(" ⨯")
        raise ImageError(f"The image's layers cannot be unpacked: {printable(said[-500:])}")


def _unpack(archive: Path, folder: Path) -> None:
    keeping.trim(keeping.MOST_IDLE_BYTES)
    log.info("Unpacking %s", archive.name)
    with work_folder() as scratch:
        saved = read_archive(archive, scratch)
        settings = (saved.config.config or Process()).model_dump_json(by_alias=True).encode()
        if len(settings) > MOST_SETTINGS_BYTES:
            raise ImageError(f"The image's command and environment are over {MOST_SETTINGS_BYTES:,} bytes.")
        write_layout(saved, scratch / "layout")
        _stack_layers(scratch / "layout", folder)
    if (folder / "root").is_symlink() or not (folder / "root").is_dir():
        raise ImageError("The image's root is not a folder.")
    (folder / "process.json").write_bytes(settings)


def unpacked(archive: Path, sha256: str, backend: str) -> Image:
    """The archive's image. It is unpacked once for each content, and stays while the `Image` lives."""
    if reason := image_obstacle(backend):
        raise ImageError(f"This machine cannot run container images: {reason}.")
    key = f"{UNPACKING}-{sha256}"
    in_use = keeping.use(place_in_cache(keeping.SECTION, key))
    try:
        image = _image_in(cached_folder(keeping.SECTION, key, lambda draft: _unpack(archive, draft)))
    except BaseException:
        os.close(in_use)
        raise
    weakref.finalize(image, os.close, in_use)
    return image


def _image_in(folder: Path) -> Image:
    process = Process.model_validate_json((folder / "process.json").read_bytes())
    variables = (written.partition("=") for written in process.variables or ())
    return Image(
        root=folder / "root",
        entry_point=process.command,
        environment={name: value for name, _, value in variables if name},
        starts_in=process.starts_in,
    )
