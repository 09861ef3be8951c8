"""Every episode's figures as JSON, so that methods can be run at different times and compared."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.lab.benchmark.suites import SPLITS, SUITES, TITLES

JSON_VERSION = 1

Scores = dict[str, float]
Results = dict[str, dict[str, list[Scores]]]
"""Suite, then method, then one entry for each episode, by seed."""


@dataclass(frozen=True)
class ScoreFile:
    split: str
    seconds: float | None
    """None where each suite had its own length."""
    suites: Results

    def text(self) -> str:
        return json.dumps({"version": JSON_VERSION, **vars(self)}, indent=1, allow_nan=False)


def read_scores(paths: Sequence[Path]) -> ScoreFile:
    """All in one. Where several hold a method on a suite, the last counts."""
    first, *others = files = [_read(path) for path in paths]
    for path, file in zip(paths[1:], others, strict=True):
        if (file.split, file.seconds) != (first.split, first.seconds):
            raise FocusError(f"{paths[0]} and {path} hold different episodes: their --split or --seconds differ.")
    merged: Results = {}
    for suite in SUITES:
        methods = {method: scores for file in files for method, scores in file.suites.get(suite, {}).items()}
        if len({len(scores) for scores in methods.values()}) > 1:
            raise FocusError(f"The methods on {suite} were run with different --episodes, and cannot be compared.")
        if methods:
            merged[suite] = {method: methods[method] for method in TITLES if method in methods}
    return ScoreFile(first.split, first.seconds, merged)


def _read(path: Path) -> ScoreFile:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > JSON_VERSION:
            raise FocusError(f"{path} was written by a later release. Upgrade focus_odometry to read it.")
        suites = {
            suite: {
                method: [_numbers(scores) for scores in episodes] for method, episodes in methods.items() if episodes
            }
            for suite, methods in content["suites"].items()
        }
        seconds = None if content["seconds"] is None else float(content["seconds"])
        file = ScoreFile(SPLITS[SPLITS.index(content["split"])], seconds, suites)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise FocusError(f"{path} is not a file that `focus-odometry benchmark --json` wrote.") from None
    unknown = (suites.keys() - SUITES.keys()) | (
        {name for methods in suites.values() for name in methods} - TITLES.keys()
    )
    if unknown:
        raise FocusError(f"{path} has a suite or method that this release does not know: {min(unknown)!r}.")
    return file


def _numbers(scores: Scores) -> Scores:
    return {name: float(value) for name, value in scores.items() if math.isfinite(value)}
