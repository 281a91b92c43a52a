"""Texts and images as vectors, with the `embed` extra. Only `fetch` calls these, since models download."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sharedtask.errors import SharedTaskError, quote
from sharedtask.reading.arrays import Array

log = logging.getLogger(__name__)
IMAGES_AT_ONCE = 64


@contextmanager
def _loading(model: str, extra: str = "embed") -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SharedTaskError(
            f"Embedding needs sharedtask's `{extra}` extra, which is not installed ({error})."
        ) from None
    except Exception as error:
        raise SharedTaskError(f"The model {quote(model)} cannot be loaded: {error}") from None


def text_embedder(model: str) -> Callable[[Sequence[str]], Array]:
    with _loading(model):
        from sentence_transformers import SentenceTransformer

        encoder = SentenceTransformer(model)
    return lambda texts: np.asarray(encoder.encode(list(texts), show_progress_bar=True), np.float32)


def _timm_features(model: str, size: int | None) -> Callable[[list[Any]], Any]:
    import timm
    import torch

    network = timm.create_model(f"hf_hub:{model}", pretrained=True, num_classes=0).eval()
    settings = timm.data.resolve_model_data_config(network)
    if size:
        settings |= {
            "input_size": (3, size, size),
            "interpolation": "bilinear",
            "crop_pct": 1,
            "crop_mode": "squash",
        }
    prepare = timm.data.create_transform(**settings)
    return lambda images: network(torch.stack([prepare(image) for image in images]))


def _transformers_features(model: str) -> Callable[[list[Any]], Any]:
    from transformers import AutoImageProcessor, AutoModel

    prepare, network = AutoImageProcessor.from_pretrained(model), AutoModel.from_pretrained(model).eval()

    def features(images: list[Any]) -> Any:
        pixels = prepare(images, return_tensors="pt")["pixel_values"]
        output = getattr(network, "vision_model", network)(pixel_values=pixels)
        # A transformer's first token, since many checkpoints have no trained pooler.
        return (
            output.last_hidden_state[:, 0]
            if output.last_hidden_state.ndim == 3
            else output.pooler_output.flatten(1)
        )

    return features


def image_embedder(model: str, size: int | None) -> Callable[[Iterable[Array]], Array]:
    """From arrays of pixels to the model's pooled features."""
    by_timm = model.startswith("timm/")
    with _loading(model, "timm" if by_timm else "embed"):
        import torch
        from PIL import Image

        features = _timm_features(model, size) if by_timm else _transformers_features(model)

    def embed(images: Iterable[Array]) -> Array:
        remaining, found = iter(images), []
        while batch := list(itertools.islice(remaining, IMAGES_AT_ONCE)):
            with torch.inference_mode():
                found.append(features([Image.fromarray(pixels).convert("RGB") for pixels in batch]).numpy())
            if len(found) % 32 == 0:
                log.info("Embedded %s images", f"{len(found) * IMAGES_AT_ONCE:,}")
        return np.concatenate(found)

    return embed
