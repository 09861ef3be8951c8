"""The one exception that users are meant to see, and their own text in messages."""

import difflib
import re
from collections.abc import Iterable

# Also those that reverse the direction of text, and the bytes of a file name that is not UTF-8.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Comparing two names takes time with the square of their length.
LONGEST_NAME = 100


class FocusError(Exception):
    """A fault in the user's input. The message is one line: the cause and what mends it."""

    def __str__(self) -> str:
        # A quoted value or file name may have line breaks of its own.
        return printable(" ".join(super().__str__().splitlines()))


def printable(text: str) -> str:
    """With control characters spelt out, so that a name from a file cannot steer a terminal or forge a log's line."""
    return _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


def suggest(name: str, valid_names: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a wrong one."""
    nearest = difflib.get_close_matches(
        name[:LONGEST_NAME], [each[:LONGEST_NAME] for each in valid_names], n=1, cutoff=0.0
    )
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
