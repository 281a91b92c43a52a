"""The named checks of a run, whose levels a spec may set."""

from pydantic import ConfigDict, Field

from sharedtask.model.spec import Settings
from sharedtask.reading.problems import Level


class Checks(Settings):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), populate_by_name=True)

    no_known_topic: Level = Field("error", description="None of the run's topics is in the task's list")
    missing_topics: Level = Field("warning", description="The run lacks a topic")
    unknown_topics: Level = Field("warning", description="The run has a topic that the task lacks")
    unknown_documents: Level = Field("warning", description="The run has a document that the task lacks")
    too_many_documents: Level = Field("error", description="A topic has more than max_documents")
    ties: Level = Field("warning", description="Equal scores changed the order")
    rank_order: Level = Field("warning", description="The ranks contradict the scores")
    fractional_ranks: Level = Field("warning", description="A rank is not a whole number")
    several_tags: Level = Field("warning", description="The last column is not the same on every line")
    heading: Level = Field("warning", description="A title or the columns' names stand above the run")
