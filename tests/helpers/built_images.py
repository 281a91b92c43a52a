"""Container images for the tests: real ones from buildah, and odd ones put together entry by entry."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from sharedtask.sandbox import backends
from sharedtask.sandbox.images.archive import this_platform
from support import lacking, tool, write

BUSYBOX = """
FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
"""


def need_images():
    if reason := backends.obstacle("bubblewrap"):
        lacking(reason)
    tool("umoci")


class Buildah:
    """With a storage of its own, and no network."""

    def __init__(self, folder):
        if os.geteuid():
            lacking("the tests build images only as root")
        self.folder = Path(folder)
        storage = ["--root", self.folder / "storage", "--runroot", self.folder / "run"]
        self.command = [tool("buildah"), *storage, "--storage-driver", "vfs"]

    def __call__(self, *arguments, **options):
        environment = os.environ | {"BUILDAH_ISOLATION": "chroot"}
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout.strip()

    def build(self, name, steps, files=(), flags=()):
        """An image of BusyBox and these steps, each a layer. It has no Python."""
        context = self.folder / name
        write(context / "Containerfile", BUSYBOX + steps)
        shutil.copy(tool("busybox"), context / "busybox")
        for path, content in dict(files).items():
            write(context / path, content).chmod(0o755)
        self("build", "--layers", "--pull-never", "--tag", name, *flags, context)

    def save(self, name, form="docker-archive", flags=()):
        path = self.folder / f"{name}-{form}.tar"
        path.unlink(missing_ok=True)
        self("push", *flags, name, f"{form}:{path}")
        return path.read_bytes()


def image_program(name, archive, settings=""):
    write(f"{name}/program.toml", f'image = "image.tar"\n{settings}')
    return write(f"{name}/image.tar", archive).parent


def entry(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    for field, value in fields.items():
        setattr(member, field, value)
    return member, content


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=str(target))


def tar(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for member, content in entries:
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def saved(*layers, script="true", copies=1, **settings):
    """What `docker save` would write for BusyBox with these further layers."""
    layers = [tar(entry("bin/sh", Path(tool("busybox")).read_bytes())), *layers]
    digests = [f"sha256:{hashlib.sha256(layer).hexdigest()}" for layer in layers]
    config = this_platform().model_dump() | {"rootfs": {"diff_ids": digests}}
    config |= {"config": {"Cmd": ["sh", "-c", script]}, **settings}
    names = [f"{number}/layer.tar" for number in range(len(layers))]
    manifest = [{"Config": f"{copy}.json", "Layers": names} for copy in range(copies)]
    return tar(
        *map(entry, names, layers),
        *(entry(f"{copy}.json", json.dumps(config).encode()) for copy in range(copies)),
        entry("manifest.json", json.dumps(manifest).encode()),
    )
