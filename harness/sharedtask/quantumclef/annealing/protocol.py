"""A problem and its result as JSON, for the server's annealer. docs/quantumclef has the protocol."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sharedtask.participant._wire import Message
from sharedtask.quantumclef.annealing.request import MOST_VARIABLES, AnnealRequest, RefusedError

# Every sampled value goes back as JSON text.
MOST_VALUES_RETURNED = 10_000_000
Variable = Annotated[int, Field(ge=0, lt=MOST_VARIABLES)]


class Written(BaseModel):
    """The body of a request."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    vartype: Literal["BINARY", "SPIN"]
    linear: list[float] = Field(min_length=1, max_length=MOST_VARIABLES, fail_fast=True)
    quadratic: list[tuple[Variable, Variable, float]] = Field([], fail_fast=True)
    offset: float = 0
    parameters: dict[str, Any] = Field({})


def write_problem(header: dict[str, Any], body: bytes) -> bytes:
    """From a program's message."""
    problem = AnnealRequest.read(header, body)
    terms = zip(problem.rows.tolist(), problem.columns.tolist(), problem.quadratic.tolist(), strict=True)
    written = Written.model_construct(
        vartype=problem.header.vartype,
        linear=problem.linear.tolist(),
        quadratic=list(terms),
        offset=problem.header.offset,
        parameters=header.get("parameters", {}),
    )
    return written.model_dump_json().encode()


def read_problem(content: bytes) -> Message:
    """As the message that a broker takes."""
    try:
        written = Written.model_validate_json(content)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))[:100] or "The body"
        raise RefusedError(f"{place}: {first['msg']}.") from None
    rows, columns, biases = np.array(written.quadratic, float).reshape(-1, 3).T
    arrays = ((written.linear, "<f8"), (biases, "<f8"), (rows, "<i4"), (columns, "<i4"))
    body = b"".join(np.asarray(array, kind).tobytes() for array, kind in arrays)
    header = {"request": "sample", "variables": len(written.linear)}
    header |= written.model_dump(include={"vartype", "offset", "parameters"})
    reads = AnnealRequest.read(header, body).header.parameters.num_reads
    if reads * len(written.linear) > MOST_VALUES_RETURNED:
        raise RefusedError(f"Variables times reads is at most {MOST_VALUES_RETURNED:,}. Ask for fewer reads.")
    return header, body


def write_result(reply: Message, variables: int) -> dict[str, Any]:
    """From a broker's reply."""
    header, body = reply
    rows = header["rows"]
    samples = np.frombuffer(body, "i1", rows * variables, offset=16 * rows).reshape(rows, variables)
    vectors = np.frombuffer(body[16 * rows + samples.size :], "<f8").reshape(len(header["vectors"]), rows)
    return {
        "samples": samples.tolist(),
        "energies": np.frombuffer(body, "<f8", rows).tolist(),
        "num_occurrences": np.frombuffer(body, "<i8", rows, offset=8 * rows).tolist(),
        "vectors": dict(zip(header["vectors"], vectors.tolist(), strict=True)),
        "info": header["info"],
    }


def read_result(result: dict[str, Any]) -> Message:
    """As the reply that a program takes."""
    arrays = [(result["energies"], "<f8"), (result["num_occurrences"], "<i8"), (result["samples"], "i1")]
    arrays += [(values, "<f8") for values in result["vectors"].values()]
    header = {"rows": len(result["energies"]), "vectors": list(result["vectors"]), "info": result["info"]}
    return header, b"".join(np.asarray(array, kind).tobytes() for array, kind in arrays)
