"""Where interactions and item features come from."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sharedtask.model.source import OptionalFile, Source


class RecommendationSource(Source):
    urm: OptionalFile = Field(None, description="A CSV with UserID and ItemID")
    urm_test: OptionalFile = Field(None, description="The hidden interactions; without it, some are held out")
    icm: OptionalFile = Field(None, description="A CSV with ItemID, FeatureID and Value")
    listens: OptionalFile = Field(None, description="HetRec's user_artists.dat")
    tags: OptionalFile = Field(None, description="HetRec's user_taggedartists.dat")
    embedded: Literal["synthetic"] | None = None
    features: int | None = Field(None, ge=1, le=1_000_000, description="Lets files validate without the data")
    test_share: float = Field(0.2, gt=0, lt=1, description="Of each user's items")
    seed: int | None = Field(None, description="Changes which items are held out")

    one_of = ("urm", "listens", "embedded")
    also_in = ("1B",)
    public_files = ("icm",)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.urm) != bool(self.icm) or (self.urm_test and not self.urm):
            raise ValueError("urm and icm go together, and urm_test needs both")
        if bool(self.listens) != bool(self.tags) or (self.listens and not self.features):
            raise ValueError("listens, tags and features go together")
        return self
