"""What earlier releases stored, as far as today's code must know it to keep that data whole and current."""

from pathlib import PurePosixPath

from pydantic import AliasChoices, BaseModel

# In `Annotated`, marks a key of a spec that a release did not have.
AddedLater = "added later"
# Format 1 has a freeze's tables under the second key.
KEYS_OF_FROZEN_TABLES = AliasChoices("tables", "sheets")
# Format 1 stored this warning with a run, though a correction of the truth can make it false.
STORED_ZERO_WARNING = "every score is 0. Check that the file writes its ids as the task's data does."


def is_from_version_0_2(stored_format: int) -> bool:
    """Or from before it. Its freezes keep their tests, its phases their limits, and its teams their input."""
    return stored_format <= 2


def unhashed_keys(settings: BaseModel) -> set[str]:
    """The later keys that have their defaults, so that what was stored before them belongs to this spec."""
    return {
        key
        for key, field in type(settings).model_fields.items()
        if AddedLater in field.metadata and getattr(settings, key) == field.default
    }


def short_name(public_name: str) -> str:
    """Stored input hashes know a retrieval task's `documents.jsonl.xz` as `documents.xz`."""
    role = public_name.partition(".")[0]
    suffix = PurePosixPath(public_name).suffix
    return role + suffix if role in ("topics", "documents") and suffix != ".gz" else public_name
