"""What a participant needs to start: a README, a valid sample run, and a working program."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.evaluation.parsing import parse
from sharedtask.files import write_synced
from sharedtask.model.track import Track, case_folder
from sharedtask.render.guide import Guide, program_contract

README, SAMPLE, PROGRAM = "README.md", "sample-run", "program"
PROGRAM_TOP = '''\
"""A program to start from. Its answer is valid, and scores badly."""

import json
import os
from pathlib import Path
'''
PROGRAM_END = """

folder = Path(os.environ["SHAREDTASK_INPUT"])
case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
output = Path(os.environ["SHAREDTASK_OUTPUT"], "answer.txt")
output.write_text(answer(folder, case["parameters"]), encoding="utf-8")
"""
COPYING_PROGRAM = '''\
"""A program to start from. It answers with the organiser's sample, where yours should read the input."""

import os
import shutil

print("The input has:", os.listdir(os.environ["SHAREDTASK_INPUT"]))
shutil.copyfile("sample", os.path.join(os.environ["SHAREDTASK_OUTPUT"], "answer.txt"))
'''


def own_sample(track: Track) -> Path | None:
    """The organiser's, which must be valid, and must not be the truth."""
    if track.source.sample is None:
        return None
    place = ("datasets", track.dataset, "sample")
    path = track.finder.find(track.source.sample)
    if path is None or not path.is_file():
        raise track.task.file.error(f"there is no file {track.source.sample}.", *place)
    hidden = {
        found
        for role, found in track.file_hashes.items()
        if role.split("/")[0] not in track.source.public_files
    }
    if remembered_digest(path) in hidden:
        raise track.task.file.error(f"{path.name} is the truth, which every participant would get.", *place)
    if len(track.cases) > 1:
        raise track.task.file.error("a task with several cases makes its own sample.", *place)
    parsed = parse(track, track.cases[0], track.manifests[track.cases[0]], path.read_bytes())
    if errors := [problem.located(path.name) for problem in parsed.problems if problem.severity == "error"]:
        raise track.task.file.error(f"the sample is not a valid run. {errors[0]}", *place)
    return path


def samples(tracks: Sequence[Track]) -> dict[str, bytes]:
    """By their paths in the kit."""
    if own := own_sample(tracks[0]):
        return {SAMPLE + "".join(own.suffixes[-2:]): own.read_bytes()}
    found = {}
    for track in tracks:
        for case in track.cases:
            text = track.kind.sample_run(track.manifests[case], track.input_folder(case))
            if text is None:
                return {}
            names = [track.variant if tracks[1:] else None, case if track.cases[1:] else None]
            start = "".join(f"{name}_" for name in names if name)
            # The task comes first, since a case such as 2 may be another task's id.
            found[f"{SAMPLE}/{track.task.id}_{start}{SAMPLE}" if start else SAMPLE] = text.encode()
    return {name + tracks[0].kind.sample_suffix: content for name, content in found.items()}


def sample_name(found: Mapping[str, bytes]) -> str | None:
    """That of the file, or of the folder with one for each case."""
    return next(iter(found)).partition("/")[0] if found else None


def kit_names(tracks: Sequence[Track]) -> set[str]:
    """What `write_kit` may put into its folder."""
    own = tracks[0].source.sample
    suffix = "".join(Path(own).suffixes[-2:]) if own else tracks[0].kind.sample_suffix
    return {README, PROGRAM, SAMPLE, SAMPLE + suffix}


def no_sample(track: Track) -> str:
    remedy = f"Name a valid run file as `sample` in [datasets.{track.dataset}]."
    return f"Participants get no sample run of {track}. {remedy}"


def _write_program(track: Track, folder: Path, sample: bytes | None) -> bool:
    case = track.cases[0]
    source = track.kind.starter(track.manifests[case], track.input_folder(case))
    if source:
        gap = "" if source.startswith("import") else "\n\n"
        write_synced(folder / "main.py", f"{PROGRAM_TOP}{gap}{source}{PROGRAM_END}".encode())
    elif sample:
        write_synced(folder / "main.py", COPYING_PROGRAM.encode())
        write_synced(folder / "sample", sample)
    else:
        return False
    write_synced(folder / "program.toml", b'command = ["python", "main.py"]\n')
    return True


def _readme(tracks: Sequence[Track], sample: str | None, has_program: bool, with_input: bool) -> str:
    track = tracks[0]
    guide = Guide.of(track, track.manifests[track.cases[0]] if with_input else None)
    parts = [f"# {guide.title}"]
    if track.task.page.is_file():
        parts.append(track.task.page.read_text(encoding="utf-8-sig", errors="replace").strip())
    if with_input:
        folders = [case_folder(each.variant, case) for each in tracks for case in each.cases]
        files = [f"- `{path.name}`" for path in sorted(track.input_folder(track.cases[0]).iterdir())]
        where = f"The folder `{folders[0]}` has"
        if folders[1:]:
            where = f"Each of the folders from `{folders[0]}` to `{folders[-1]}` has"
        parts += [
            "## The data",
            f"{where} these files, and `case.json` with facts about them:",
            "\n".join(files),
        ]
    parts += ["## The measures", "\n".join(f"- **{name}.** {text}" for name, text in guide.measures.items())]
    parts += ["## What to send", guide.run_format.strip()]
    if sample:
        parts.append(f"`{sample}` is a valid run, so you can send it as it is to try things out.")
    if with_input:
        parts.append(
            "With `sharedtask` installed, run this in this folder to check a run as the organiser will:\n\n"
            f"    sharedtask validate . {sample or 'FILE'}"
        )
    if has_program:
        parts += [
            "## Sending a program",
            program_contract(track),
            f"The folder `{PROGRAM}` is a working program.",
        ]
        if with_input:
            parts.append(f"This rehearses it in the organiser's sandbox:\n\n    sharedtask run . {PROGRAM}")
    return "\n\n".join(filter(None, parts)) + "\n"


def write_kit(tracks: Sequence[Track], folder: Path, *, programs: bool, with_input: bool = True) -> bool:
    """Gives whether there is a sample. A kit without the input needs none, since it would quote that."""
    found = samples(tracks) if with_input or tracks[0].source.sample else {}
    for name, content in found.items():
        write_synced(folder / name, content)
    shutil.rmtree(folder / PROGRAM, ignore_errors=True)
    has_program = programs and _write_program(tracks[0], folder / PROGRAM, next(iter(found.values()), None))
    write_synced(folder / README, _readme(tracks, sample_name(found), has_program, with_input).encode())
    return bool(found) or not with_input
