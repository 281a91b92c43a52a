"""A program's request, checked before any solver sees it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sharedtask.errors import printable
from sharedtask.files import sha256

MOST_VARIABLES = 100_000
MOST_INTERACTIONS = 10_000_000
MOST_SAMPLED_VALUES = 100_000_000
LARGEST_BIAS = 1e100
Positive = Annotated[float, Field(gt=0, le=1e100)]


class RefusedError(Exception):
    """The message goes back to the program."""


class NotRunError(RefusedError):
    """The solver is known not to have run, so the problem costs nothing."""


class Parameters(BaseModel):
    """Each type of annealer takes the ones that apply to it."""

    model_config = ConfigDict(allow_inf_nan=False)

    num_reads: int = Field(1, ge=1, le=100_000)
    seed: int | None = Field(None, ge=0, lt=2**32)
    num_sweeps: int | None = Field(None, ge=1, le=10_000_000)
    num_sweeps_per_beta: int | None = Field(None, ge=1, le=10_000_000)
    beta_range: tuple[Positive, Positive] | None = None
    beta_schedule_type: Literal["linear", "geometric"] | None = None
    randomize_order: bool | None = None
    proposal_acceptance_criteria: str | None = Field(None, max_length=20)
    chain_strength: float | None = Field(None, ge=0)
    annealing_time: Positive | None = None
    anneal_schedule: list[tuple[float, float]] | None = Field(None, min_length=2, max_length=100)
    time_limit: float | None = Field(None, ge=0, le=1e100)
    # The embedding comes back wherever there is one.
    return_embedding: bool | None = None
    label: Any = ""

    def given(self, names: str) -> dict[str, Any]:
        return self.model_dump(include=set(names.split()), exclude_none=True)


class Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    vartype: Literal["BINARY", "SPIN"]
    variables: int = Field(ge=1, le=MOST_VARIABLES)
    offset: float = Field(0, ge=-LARGEST_BIAS, le=LARGEST_BIAS)
    asks_for: str | None = Field(None, max_length=100)
    parameters: Parameters = Field(default_factory=Parameters)


@dataclass(frozen=True)
class AnnealRequest:
    header: Header
    linear: NDArray[Any]
    quadratic: NDArray[Any]
    rows: NDArray[Any]
    columns: NDArray[Any]
    ignored: list[str]
    """Parameters that no annealer here takes, or whose value cannot leave the sandbox."""

    @classmethod
    def read(cls, written: dict[str, Any], body: bytes) -> "AnnealRequest":
        given = written.get("parameters", {})
        given = given if isinstance(given, dict) else {}
        usable = {
            name: value for name, value in given.items() if name in Parameters.model_fields and value != "?"
        }
        try:
            header = Header.model_validate({**written, "parameters": usable})
        except ValidationError as error:
            first = error.errors()[0]
            raise RefusedError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
        size = header.variables
        pairs, rest = divmod(len(body) - 8 * size, 16)
        if pairs < 0 or rest:
            raise RefusedError("The arrays do not fit the number of variables.")
        if pairs > MOST_INTERACTIONS or size * header.parameters.num_reads > MOST_SAMPLED_VALUES:
            raise RefusedError(
                f"The problem is past the limit of {MOST_INTERACTIONS:,} interactions, or of "
                f"{MOST_SAMPLED_VALUES:,} for variables times reads."
            )
        biases = np.frombuffer(body, "<f8", size + pairs)
        rows, columns = np.frombuffer(body, "<i4", offset=biases.nbytes).reshape(2, pairs)
        if not (np.abs(biases) <= LARGEST_BIAS).all():
            raise RefusedError(f"A bias is not finite, or is beyond {LARGEST_BIAS:g}.")
        low, high = np.minimum(rows, columns), np.maximum(rows, columns)
        if ((low < 0) | (high >= size) | (low == high)).any():
            raise RefusedError("An interaction does not join two of the variables.")
        order = np.argsort(low.astype(np.int64) * size + high, kind="stable")
        order = order[biases[size:][order] != 0]
        ignored = [printable(name[:40]) for name in sorted(given.keys() - usable.keys())]
        return cls(header, biases[:size] + 0.0, biases[size:][order], low[order], high[order], ignored)

    def body(self) -> bytes:
        return b"".join(array.tobytes() for array in (self.linear, self.quadratic, self.rows, self.columns))

    def hash(self) -> str:
        """Of the model alone, whatever the order of its interactions."""
        facts = f"{self.header.vartype} {self.header.variables} {self.header.offset + 0.0!r} "
        return sha256(facts.encode() + self.body())

    def rounded_hash(self) -> str:
        """Of the model to six digits of its largest bias: a bias's last bits differ from CPU to CPU."""
        biases = np.concatenate([self.linear, self.quadratic])
        steps = np.rint(biases / (np.abs(biases).max() or 1) * 2**20).astype("<i4")
        linear, quadratic = np.split(steps, [self.header.variables])
        kept = quadratic != 0
        arrays = (linear, quadratic[kept], self.rows[kept], self.columns[kept])
        return sha256(b"".join(array.tobytes() for array in arrays))
