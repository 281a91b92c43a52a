"""The folders and file names that programs written for QuantumCLEF's platform expect."""

from pathlib import Path

from sharedtask.files import link_or_copy

WORKSPACE = "/config/workspace"
TASK_FOLDERS = ("1A", "1B", "2A", "3A")
RANKING_DATASETS = ("MQ2007", "ISTELLA")
ICM_SIZES = (100, 150, 400, 500)


def _lab_names(name: str, dataset: str) -> list[str]:
    """Each name leads to the case's own input, whichever dataset it speaks of, so that stand-ins run too."""
    if name in ("train.csv", "dev.csv", "train.parquet", "dev.parquet"):
        return [f"{each}_{name}" for each in (*RANKING_DATASETS, dataset)]
    if name == "URM_train.csv":
        return [f"feature_selection_dataset_{name}"]
    if name == "ICM.csv":
        return [f"feature_selection_dataset_{size}_{name}" for size in ICM_SIZES]
    if name in ("doc_embeddings.csv", "train_queries.csv"):
        return [f"antique_{name}"]
    return []


def lay_out_workspace(folder: Path, dataset: str) -> dict[str, Path]:
    """Given a staged case's folder, the paths of the platform and the folder to show at each."""
    tasks = folder / "lab"
    tasks.mkdir()
    for file in (folder / "input").iterdir():
        if file.is_file():
            for name in {file.name, *_lab_names(file.name, dataset)}:
                link_or_copy(file, tasks / name)
    shown = {f"{WORKSPACE}/datasets/Tasks/{task}": tasks for task in TASK_FOLDERS}
    return {**shown, f"{WORKSPACE}/submissions": folder / "output"}
