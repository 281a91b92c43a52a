"""The code behind each family of tasks, and what a new kind builds on. See docs/new-kind.md."""

from sharedtask.kinds.items import ItemKind, ItemSource, read_number
from sharedtask.model.counts import Counts
from sharedtask.model.kind import Answer, Kind, Manifest
from sharedtask.model.predictions import Predictions
from sharedtask.model.records import Measure, Plot, UnitScores
from sharedtask.model.source import File, Files, Source
from sharedtask.reading.problems import Problems

__all__ = [
    "Answer",
    "Counts",
    "File",
    "Files",
    "ItemKind",
    "ItemSource",
    "Kind",
    "Manifest",
    "Measure",
    "Plot",
    "Predictions",
    "Problems",
    "Source",
    "UnitScores",
    "read_number",
]
