"""The array type used throughout, and the sizes of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))


def rms(vectors: Array) -> float:
    return float(np.sqrt((vectors * vectors).sum() / max(len(vectors), 1)))


def angle_between(first: Array, second: Array) -> float:
    cosine = first @ second / (lengths(first) * lengths(second) + 1e-12)
    return float(np.arccos(np.clip(cosine, -1.0, 1.0)))
