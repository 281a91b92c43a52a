"""Texts and arrays in a form that is small, and that a JSON file can hold."""

import base64
import zlib
from typing import Any


def pack(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()


def unpack(packed: str) -> bytes:
    try:
        return zlib.decompress(base64.b64decode(packed))
    except zlib.error:
        raise ValueError("the packed data is damaged") from None


def pack_array(array: Any) -> str:
    """NumPy's name for the type, such as `<f8`, then a space and the packed bytes."""
    return f"{array.dtype.str} {pack(array.tobytes())}"


def unpack_array(packed: str) -> Any:
    import numpy as np

    dtype, _, content = packed.partition(" ")
    return np.frombuffer(unpack(content), dtype)
