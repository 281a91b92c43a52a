"""Download the models that a task shares."""

import logging
from collections.abc import Sequence
from fnmatch import fnmatch

from filelock import FileLock

from sharedtask.errors import SharedTaskError
from sharedtask.files import write_whole
from sharedtask.model.shared import HubModel

log = logging.getLogger(__name__)
# A repository often has the same weights for other frameworks too.
OTHER_FORMATS = (
    "*.h5",
    "*.msgpack",
    "*.ot",
    "*.tflite",
    "*.onnx",
    "onnx/*",
    "openvino/*",
    "coreml/*",
    "original/*",
)


def wanted_files(files: Sequence[str]) -> list[str]:
    """Without further copies of the weights. PyTorch's older format stays where its folder has no newer."""
    safe = {file.rpartition("/")[0] for file in files if file.endswith(".safetensors")}
    older = [file for file in files if fnmatch(file, "*pytorch_model*.bin")]
    copies = {file for file in older if file.rpartition("/")[0] in safe}
    if safe or older:
        copies.update(file for file in files if any(fnmatch(file, pattern) for pattern in OTHER_FORMATS))
    return [file for file in files if file not in copies]


def _download(model: HubModel) -> str:
    """The commit. A download that was cut off goes on where it stopped."""
    from huggingface_hub import HfApi, hf_hub_download

    found = HfApi().model_info(model.name, revision=model.revision)
    commit = str(found.sha)
    if not (model.folder / commit).is_dir():
        log.info("Downloading %s at %s", model.name, commit)
        draft = model.folder / f"unfinished-{commit}"
        for file in wanted_files([each.rfilename for each in found.siblings or ()]):
            hf_hub_download(model.name, file, revision=commit, local_dir=draft)
        draft.rename(model.folder / commit)
    return commit


def fetch_model(model: HubModel) -> str:
    """Its name and commit."""
    if not model.commit:
        model.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(model.folder / ".lock"):
                write_whole(model.pin, _download(model))
        # Each release of the library has other errors, from another HTTP client.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise SharedTaskError(
                f"The model {model.name}@{model.revision} cannot be downloaded: {reason}\n"
                "Check its name and revision. A gated or private model needs a token in HF_TOKEN."
            ) from None
    return f"{model.name}@{model.commit}"
