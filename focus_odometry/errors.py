"""The one exception that users are meant to see."""

import difflib
from collections.abc import Iterable


class FocusError(Exception):
    """A fault in the user's input. The message is one line: the cause and what mends it."""

    def __str__(self) -> str:
        # A quoted value or file name may have line breaks of its own.
        return " ".join(super().__str__().splitlines())


def suggest(name: str, valid_names: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a wrong one."""
    nearest = difflib.get_close_matches(name, list(valid_names), n=1, cutoff=0.0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
