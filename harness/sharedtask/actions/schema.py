"""The JSON Schema of a spec, for editors."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from sharedtask.model.registry import find_kind, installed
from sharedtask.model.spec import Spec
from sharedtask.model.task import Exported


def _definition(schema: dict[str, Any], reference: dict[str, Any]) -> Any:
    return schema["$defs"][reference["$ref"].rpartition("/")[2]]


def spec_schema() -> dict[str, Any]:
    """Each installed kind adds the keys of its `[protocol]` and `[datasets.NAME]` tables."""
    kinds = {name: find_kind(name, Path()) for name in sorted(installed())}
    models: list[type[BaseModel]] = [
        Spec,
        Exported,
        *kinds.values(),
        *(kind.source for kind in kinds.values()),
    ]
    references, schema = models_json_schema([(model, "validation") for model in dict.fromkeys(models)])
    root: dict[str, Any] = schema["$defs"].pop("Spec")
    root["properties"]["kind"]["anyOf"] = [{"enum": list(kinds)}, {"pattern": r"\.py:\w+$"}]
    for kind in kinds.values():
        # A dataset may set any key of `[protocol]` for itself.
        protocol, source = (
            _definition(schema, references[model, "validation"]) for model in (kind, kind.source)
        )
        source["properties"] = protocol.get("properties", {}) | source["properties"]
    root["allOf"] = [
        {
            "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
            "then": {
                "properties": {
                    "protocol": references[kind, "validation"],
                    "datasets": {
                        "additionalProperties": {
                            "anyOf": [references[model, "validation"] for model in (kind.source, Exported)]
                        }
                    },
                }
            },
        }
        for name, kind in kinds.items()
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "title": "A sharedtask spec",
        **schema,
    }
