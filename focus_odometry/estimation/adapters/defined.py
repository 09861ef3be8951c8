"""Decoding a type whose maker publishes no definition, so that our layout of it may be wrong or out of date."""

import contextlib
import struct
from collections.abc import Callable
from typing import Any

from focus_odometry.estimation.adapters.adapter import Adapter, Contents
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS

Deserialize = Callable[[bytes], Any]
"""Makes a message's object, by the definition in the bag or in the sourced package."""

# The first message is not enough: in one of zeros, two fields can change places unseen.
MESSAGES_BETWEEN_COMPARISONS = 100


class HeldToDefinition:
    """Uses the quick decoder for as long as it gives what the definition does."""

    def __init__(self, adapter: Adapter, deserialize: Deserialize) -> None:
        self._decode, self._convert, self._deserialize = adapter.decode, adapter.convert, deserialize
        self._agrees = True
        self._count = 0

    def __call__(self, data: bytes) -> Contents:
        quick = None
        if self._agrees:
            with contextlib.suppress(*DECODING_ERRORS):
                quick = self._decode(data)
        if quick and self._count % MESSAGES_BETWEEN_COMPARISONS:
            self._count += 1
            return quick
        try:
            defined = self._convert(self._deserialize(data))
        except Exception as error:  # Each library has its own errors for damaged bytes.
            raise struct.error(error) from None
        self._agrees, self._count = quick == defined, 1
        return defined
