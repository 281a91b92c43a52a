"""What a task asks of a participant, in the words that its page and its starter kit share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from sharedtask.errors import count, some
from sharedtask.model.kind import Manifest
from sharedtask.model.programs import NO_PACKAGES
from sharedtask.model.shared import pinned_models
from sharedtask.model.track import Track

SETS = {"test": "test set", "dev": "development set", "valid": "validation set", "val": "validation set"}
SETS |= {name: f"{name} set" for name in ("development", "validation", "trial", "final", "practice")}
OWN_FORMAT = "Send one run file. The organiser's description says what it must hold."


def size(number: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        # Three digits would show 999.5 as 1e+03.
        if number < 999.5 or unit == "TB":
            break
        number /= 1000
    return f"{number:.3g} {unit}"


def dataset_title(track: Track) -> str:
    variant = f", {track.kind.variant_label} {track.variant}" if track.variant else ""
    return (track.source.title or SETS.get(track.dataset.casefold(), track.dataset)) + variant


def task_title(track: Track) -> str:
    return track.task.spec.title.rstrip(".") or track.task.id


def title(track: Track) -> str:
    return f"{task_title(track)}, {dataset_title(track)}"


@dataclass(frozen=True)
class Guide:
    title: str
    measures: dict[str, str]
    """The official one comes first."""
    run_format: str
    """Markdown."""

    @classmethod
    def of(cls, track: Track, manifest: Manifest | None) -> Self:
        kind, measures = track.kind, dict[str, str]()
        for name in track.measures:
            measure = kind.measure(name)
            sentences = [kind.describe_measure(name)]
            if not measure.descriptive:
                sentences.append(f"{'Higher' if measure.higher_is_better else 'Lower'} is better.")
            if not measures:
                sentences.append("It ranks the runs.")
            measures[name] = " ".join(filter(None, sentences))
        run_format = kind.describe_format(manifest) or OWN_FORMAT
        if track.cases[1:]:
            run_format = (
                f"A run has one file for each of the parts {some(track.cases, 12)}. Start each file's name "
                f"with its part, as in `{track.cases[0]}_run.txt`, and send them together.\n\n{run_format}"
            )
        return cls(title(track), measures, run_format)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _packages(track: Track, installs: bool | None) -> str:
    if installs is False:
        return NO_PACKAGES
    indexes = track.task.spec.environment.indexes
    sources = f"PyPI and {_listed(indexes)}" if indexes else "PyPI"
    how = f'A line like `requirements = ["xgboost"]` in program.toml asks for further wheels from {sources}.'
    return how if installs else f"{how} The task's page says whether the site installs them."


def _provisions(track: Track) -> Iterator[str]:
    environment, budget = track.task.spec.environment, track.task.spec.budget
    if models := pinned_models(environment, track.finder.data_folder):
        yield (
            'It can load these models of Hugging Face with `from_pretrained("NAME")`, so do not send them: '
            f"{_listed(models)}." + (" What follows an @ is the revision." if "@" in "".join(models) else "")
        )
    if environment.folders:
        yield f"It can read {_listed(environment.folders)} in the folder that `SHAREDTASK_SHARED` names."
    if environment.language_models:
        yield (
            f"It can call {_listed(environment.language_models)} through an OpenAI-compatible gateway, for "
            f"{budget.tokens:,} tokens of input and output each time. `openai.OpenAI()` finds it through "
            "`OPENAI_BASE_URL` and `OPENAI_API_KEY`, and `OPENAI_MODEL` names the first model. A submission "
            "that used tokens counts against your limits even if it fails."
        )
    if budget.gpus:
        yield f"It has {count(budget.gpus, 'GPU')} to itself."


def program_contract(track: Track, installs: bool | None = None) -> str:
    """Markdown. `installs` says whether the site installs a program's packages, where that is known."""
    budget = track.task.spec.budget
    once = f"once for each of the {len(track.cases)} parts" if track.cases[1:] else "once"
    cores = "1 core" if budget.cores == 1 else f"{budget.cores:g} cores"
    packages = track.task.spec.environment.requirements
    further = f", and {some(packages, 20)}" if packages else ""
    provisions = "".join(f"\n- {sentence}" for sentence in (_packages(track, installs), *_provisions(track)))
    if track.kind.takes_code == "any":
        own = track.kind.describe_packages()
        lent = "".join(f"\n- {sentence}" for sentence in _provisions(track))
        return f"""\
The organiser's ingestion program starts your code, with no network. The two together have {cores}, \
{size(budget.memory)} of memory and {budget.wall_seconds:,g} seconds.

- Your code may write up to {size(budget.scratch)} in its own folder and in `TMPDIR`.
- Nothing is installed for your code, so put any further packages beside it.
- {own or f"Python has numpy, scipy, pandas, scikit-learn and LightGBM{further}."}{lent}"""
    return f"""\
A program is a folder with code in any language, and a file `program.toml` that says how to start it:

    command = ["python", "main.py"]

It is started {once}, with no network. Each time, it has {cores}, \
{size(budget.memory)} of memory and {budget.wall_seconds:,g} seconds.

- It reads the input from the folder that the variable `SHAREDTASK_INPUT` names.
- It writes `answer.txt`, in the format of a run file, to the folder that `SHAREDTASK_OUTPUT` names.
- It may write up to {size(budget.scratch)} in its own folder and in `TMPDIR`.
- Python has numpy, scipy, pandas, scikit-learn and LightGBM{further}.{provisions}"""
