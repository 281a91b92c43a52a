"""Finds the settings and the layers of the one image in an archive."""

import platform
import posixpath
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, RootModel, ValidationError

from sharedtask.errors import count, quote, some
from sharedtask.sandbox.images import tars
from sharedtask.sandbox.runtimes import ImageError

MOST_MEMBERS = 5000
MOST_LAYERS = 500
MOST_JSON_BYTES = 4 * 10**6
MOST_NESTED_INDEXES = 4
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
IMAGE_CONFIGS = (
    "",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.docker.container.image.v1+json",
)
SAVE_AGAIN = "Save the image again with `docker save`."
Model = TypeVar("Model", bound=BaseModel)
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Platform(BaseModel):
    os: str
    architecture: str

    @property
    def name(self) -> str:
        return f"{self.os}/{self.architecture}"


class Process(BaseModel):
    entry_point: list[Word] | None = Field(None, alias="Entrypoint")
    arguments: list[Word] | None = Field(None, alias="Cmd")
    variables: list[Word] | None = Field(None, alias="Env")
    working_folder: Word | None = Field(None, alias="WorkingDir")

    @property
    def command(self) -> list[str]:
        """`ENTRYPOINT [""]` is how an image takes back the entry point of its base."""
        entry_point = [] if self.entry_point == [""] else self.entry_point
        return [*(entry_point or ()), *(self.arguments or ())]

    @property
    def starts_in(self) -> str:
        return posixpath.normpath("/" + (self.working_folder or "").lstrip("/"))


class _RootFileSystem(BaseModel):
    diff_ids: list[str] = Field(max_length=MOST_LAYERS)


class Config(Platform):
    config: Process | None = None
    rootfs: _RootFileSystem


class _Reference(BaseModel):
    digest: str
    media_type: str = Field("", alias="mediaType")
    platform: Platform | None = None

    @property
    def member(self) -> str:
        return f"blobs/{self.digest.replace(':', '/')}"


class _Manifest(BaseModel):
    """In the OCI format: an index of further manifests, or one image."""

    manifests: list[_Reference] = Field([], max_length=100)
    config: _Reference | None = None
    layers: list[_Reference] = []
    artifact_type: str | None = Field(None, alias="artifactType")

    @property
    def is_artifact(self) -> bool:
        """Such as an attestation or a signature. Its config may be anything, and must not be parsed."""
        other_config = self.config is not None and self.config.media_type not in IMAGE_CONFIGS
        return other_config or (self.config is not None and self.artifact_type not in (None, *IMAGE_CONFIGS))


class _Parts(BaseModel):
    """The members that make up one image, as `docker save` lists them."""

    config: str = Field(alias="Config")
    layers: list[str] = Field(alias="Layers")


@dataclass(frozen=True)
class Saved:
    config: Config
    layers: list[Path]


def this_platform() -> Platform:
    return Platform(os="linux", architecture=ARCHITECTURES.get(platform.machine(), platform.machine()))


class _Archive:
    """Its members are copied to files with names of ours, so that none of its names becomes a path."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.name = quote(path.name)
        self.files: dict[str, Path] = {}
        self._seen: set[str] = set()
        links, allowance = {}, tars.UnpackingRoom()
        with tars.opened(path, self.name) as tar:
            for number, (member, content) in enumerate(tar.members()):
                if number == MOST_MEMBERS:
                    raise self.no_image()
                name = posixpath.normpath(member.name)
                if content:
                    allowance.take(size=member.size)
                    self.files[name] = folder / str(number)
                    with self.files[name].open("wb") as copy:
                        shutil.copyfileobj(content, copy, tars.CHUNK_BYTES)
                elif member.issym():
                    links[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.linkname))
        # Docker writes a repeated layer as a link to the first.
        self.files |= {name: self.files[target] for name, target in links.items() if target in self.files}

    def no_image(self) -> ImageError:
        return ImageError(
            f"{self.name} is neither the output of `docker save` nor an OCI archive. "
            "The output of `docker export` will not do, since it lacks the image's settings."
        )

    def file(self, member: str) -> Path:
        if posixpath.normpath(member) not in self.files:
            raise ImageError(f"{self.name} lacks its part {quote(member)}. {SAVE_AGAIN}")
        return self.files[posixpath.normpath(member)]

    def read(self, member: str, model: type[Model]) -> Model:
        with self.file(member).open("rb") as file:
            text = file.read(MOST_JSON_BYTES)
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join([quote(member), *map(str, first["loc"])])
            raise ImageError(f"{self.name} cannot be read at {where}: {first['msg']}. {SAVE_AGAIN}") from None

    def oci_images(self, member: str = "index.json", depth: int = 0) -> list[_Parts]:
        if member in self._seen or depth > MOST_NESTED_INDEXES:
            return []
        self._seen.add(member)
        manifest = self.read(member, _Manifest)
        if manifest.is_artifact:
            return []
        if manifest.config:
            layers = [layer.member for layer in manifest.layers]
            return [_Parts(Config=manifest.config.member, Layers=layers)]
        # An index may also list platforms that were not saved.
        present = [each.member for each in manifest.manifests if each.member in self.files]
        return [parts for each in present for parts in self.oci_images(each, depth + 1)]

    def images(self) -> list[_Parts]:
        """Docker writes both lists. Of several platforms, manifest.json names only the saving machine's."""
        found = self.oci_images() if "index.json" in self.files else []
        # A platform that was never pulled may have its manifest here, and nothing else.
        found = [parts for parts in found if parts.config in self.files] or found
        if "manifest.json" in self.files:
            found += self.read("manifest.json", RootModel[list[_Parts]]).root
        return found


def read_archive(path: Path, scratch: Path) -> Saved:
    """The image for this machine. Its layers are left in the empty folder `scratch`."""
    archive, wanted = _Archive(path, scratch), this_platform().name
    images = {archive.file(parts.config): parts for parts in archive.images()}.values()
    if not images:
        raise archive.no_image()
    platforms = [archive.read(parts.config, Platform).name for parts in images]
    fitting = [parts for parts, name in zip(images, platforms, strict=True) if name == wanted]
    if not fitting:
        raise ImageError(
            f"The image is for another architecture or system, {some(map(quote, platforms))}, and this "
            f"machine runs {wanted}. Build it with `docker build --platform {wanted}`."
        )
    if len(fitting) > 1:
        raise ImageError(f"{archive.name} holds {count(len(fitting), 'image')}. Save only one, by its tag.")
    config = archive.read(fitting[0].config, Config)
    if len(fitting[0].layers) != len(config.rootfs.diff_ids):
        raise ImageError(f"{archive.name} does not have the layers that its settings list. {SAVE_AGAIN}")
    return Saved(config, [archive.file(layer) for layer in fitting[0].layers])
