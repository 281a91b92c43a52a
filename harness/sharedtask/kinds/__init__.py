"""The code behind each family of tasks, and what a new kind builds on. See docs/new-kind.md."""

from sharedtask.datasets.source import File, Files, Source
from sharedtask.kinds.base import Answer, Kind, Manifest
from sharedtask.problems import Problems
from sharedtask.records import Measure, Plot, UnitScores

__all__ = [
    "Answer",
    "File",
    "Files",
    "Kind",
    "Manifest",
    "Measure",
    "Plot",
    "Problems",
    "Source",
    "UnitScores",
]
