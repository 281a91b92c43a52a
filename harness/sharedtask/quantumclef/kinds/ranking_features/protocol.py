"""The keys of the spec's [protocol] table, which say how the ranker is trained and scored."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from sharedtask.model.kind import Kind
from sharedtask.quantumclef.kinds.selection import Selection

if TYPE_CHECKING:
    from sharedtask.quantumclef.kinds.ranking_features.split import Split  # noqa: F401


class RankerProtocol(Kind["Split", Selection]):
    leaves: int = Field(10, ge=2, le=131_072)
    learning_rate: float = Field(0.1, gt=0)
    min_data_in_leaf: int = Field(1, ge=0)
    max_trees: int = Field(1000, ge=1)
    early_stopping: int = Field(
        100, ge=0, description="Trees without a better validation nDCG; 0 never stops"
    )
    validation_cutoff: int = Field(10, ge=1, description="The k of the validation nDCG@k")
    objective: Literal["lambdarank", "rank_xendcg"] = "lambdarank"
    deterministic: bool = True
    threads: int = Field(1, ge=1, description="LightGBM's threads for one run")
    gain: Literal["exponential", "linear"] = Field("exponential", description="2^label - 1, or the label")
    no_relevant: Literal["zero", "skip", "one"] = Field(
        "zero", description="A query with no relevant document"
    )
    ties: Literal["row-order", "worst-first"] = Field("row-order", description="The order of equal scores")
