"""A scenario: labelled vectors, a metric, and perhaps a perturbation. Or a TREC run with its qrels."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sharedtask.cache import cache_folder
from sharedtask.errors import MissingDataError, SharedTaskError
from sharedtask.files import digest
from sharedtask.model.source import Finder, OptionalFile, Source


class Scenario(Source):
    vectors: OptionalFile = Field(
        None, description="An .npz or parquet file. With `images`, `fetch` writes it"
    )
    queries: OptionalFile = Field(None, description="The queries, where they have a file of their own")
    query_count: int | None = Field(None, ge=4, description="Rows to take as queries, if none are given")
    metric: Literal["l2", "cosine", "canberra", "chebyshev"] = "l2"
    perturbed: bool = Field(False, description="Search with the array noisy_queries")
    vector_noise: float = Field(0, ge=0, le=1e9, description="The sd of Gaussian noise added to the queries")
    images: str | None = Field(None, description="A folder with one sub-folder for each class")
    idx: str | None = Field(None, description="A folder with MNIST's four IDX files")
    collection_count: int | None = Field(None, ge=1, description="The first so many IDX training images")
    model: str | None = Field(None, description="The Hugging Face model with which `fetch` embeds images")
    image_size: int | None = Field(None, ge=8, le=2048, description="For a timm model, in place of its own")
    pixel_noise: float = Field(
        0, ge=0, le=255, description="The sd, of 255, with which `fetch` makes noisy_queries"
    )
    run: OptionalFile = Field(None, description="A TREC run, in place of vectors")
    qrels: OptionalFile = None
    embedded: Literal["digits"] | None = None
    published_precision: float | None = Field(None, ge=0, le=1, description="A P@10 to show for comparison")
    seed: int = 0

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if sum(map(bool, (self.vectors or self.images or self.idx, self.run, self.embedded))) != 1:
            raise ValueError("give vectors or images, or a run, or else embedded")
        if bool(self.run) != bool(self.qrels):
            raise ValueError("run and qrels go together")
        if ((self.images and not self.vectors) or self.idx) and not self.model:
            raise ValueError("images need a model")
        if self.idx and not self.vectors:
            raise ValueError("idx needs vectors, the file to write")
        if self.image_size and not (self.model or "").startswith("timm/"):
            raise ValueError("image_size is for timm's models")
        if (self.run and (self.perturbed or self.vector_noise)) or (self.embedded and self.perturbed):
            raise ValueError("these queries cannot be perturbed that way")
        return self

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "images": None, "idx": None}

    def _vectors_path(self, finder: Finder) -> Path:
        """Where `fetch` writes. Unless the spec says, it is in the cache, and changes with the images."""
        if self.vectors:
            return finder.data_folder / self.vectors
        from sharedtask.kinds.relevance_prediction.images import image_files

        folder = finder.need(self.images or "")
        listing = [
            (path.as_posix(), (stat := (folder / path).stat()).st_size, stat.st_mtime_ns)
            for path in image_files(folder)
        ]
        key = digest(listing, self.model, self.image_size, self.pixel_noise, self.query_count, self.seed)
        return cache_folder() / "embedded" / f"{key[:32]}.npz"

    def files(self, finder: Finder) -> dict[str, Path]:
        if not self.images or self.vectors:
            return super().files(finder)
        if not (path := self._vectors_path(finder)).is_file():
            raise MissingDataError(f"the images in '{self.images}' are not embedded yet")
        return {**super().files(finder), "vectors": path}

    @property
    def fetchable(self) -> bool:
        return super().fetchable or bool(self.model)

    def fetch(self, finder: Finder) -> None:
        from sharedtask.kinds.relevance_prediction.images import IDX_FILES, Embedding, embed_folder, embed_idx

        if not (self.idx and all(finder.find(f"{self.idx}/{name}") for name in IDX_FILES)):
            super().fetch(finder)
        embedding = Embedding(
            model=self.model or "", image_size=self.image_size, pixel_noise=self.pixel_noise, seed=self.seed
        )
        if self.idx:
            embed_idx(
                embedding,
                [finder.need(f"{self.idx}/{name}") for name in IDX_FILES],
                self._vectors_path(finder),
                collection_count=self.collection_count,
                query_count=self.query_count,
            )
        elif self.images and self.model:
            embed_folder(embedding, finder.need(self.images), self._vectors_path(finder), self.query_rows)

    def query_rows(self, rows: int) -> list[int]:
        """Which of so many rows are queries, where the data does not say: `query_count`, or a fifth."""
        from sharedtask.kinds.splits import shuffled

        if (wanted := self.query_count or rows // 5) >= rows:
            raise SharedTaskError(f"query_count is {wanted:,}, and the dataset has only {rows:,} rows.")
        return sorted(shuffled(range(rows), self.seed)[:wanted])
