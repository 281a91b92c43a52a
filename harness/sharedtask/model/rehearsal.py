"""An export with no labels to practise on. A program runs on its real input, and gets no score."""

import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError
from sharedtask.model.kind import Manifest
from sharedtask.model.records import Scoring
from sharedtask.model.track import Track

log = logging.getLogger(__name__)


class Rehearsal(Track):
    @cached_property
    def manifests(self) -> dict[str, Manifest]:
        return {case: self.public_manifest(case) for case in self.cases}

    @cached_property
    def input_files(self) -> dict[str, dict[str, str]]:
        return {
            case: {
                path.name: remembered_digest(path)
                for path in self.input_folder(case).iterdir()
                if path.is_file()
            }
            for case in self.cases
        }

    def listing(self, case: str) -> None:
        """Which items the input has is known only to a loaded dataset."""

    def input_folder(self, case: str) -> Path:
        return self.exported_case(case).parent

    def _remembered(self, key: str, compute: Callable[[], object]) -> Any:
        """No notes and no rows for comparison, which would need the labels."""
        return [[], {}]

    @cached_property
    def scoring(self) -> Scoring:
        notes = ["This is a rehearsal on the real input, whose labels only the organiser has."]
        return super().scoring.model_copy(update={"awaits_truth": True, "notes": notes})


def for_running(track: Track) -> Track:
    if track.practice:
        try:
            track.manifests  # noqa: B018
        except SharedTaskError as error:
            log.info("%s So the program gets the real input, and its answer is only checked.", error)
            return Rehearsal(track.task, track.dataset, track.variant, track.finder.data_folder)
    return track
