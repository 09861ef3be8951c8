"""The whole of docs/results.md, so that none of its figures or verdicts is written by hand."""

from focus_odometry.lab.benchmark.score_files import ScoreFile
from focus_odometry.lab.benchmark.suites import SUITES
from focus_odometry.lab.benchmark.tables import comparisons, headline, joined, suite_tables
from focus_odometry.lab.benchmark.targets import target_tables

INTRODUCTION = """\
# Results

These commands write this page. Do not edit it by hand.

```sh
focus-odometry benchmark --holosoma holosoma/ --recordings recordings/ --json scores.json
focus-odometry results scores.json --output docs/results.md
```

The figures are means over the episodes of the `{split}` split. Everything is simulated but the real recordings.
Nothing has run on a real A3 Ultra. [The benchmark](benchmark.md) defines the suites, the methods and the figures, and
gives their limits.

Relative error is the RMS error over every 5 m walked, without the heading's; for the Go1, it is the error of the
path's length. Heading error is RMS. Drift is the RMS position error (ATE) after the best alignment, over the
distance travelled. The end-point error is the last pose's, over that distance, with only the first poses aligned."""

OTHER_COUNTS = "This run had other numbers of episodes (`--episodes`), which [each suite](#each-suite) gives."


def page(scores: ScoreFile) -> str:
    results = scores.suites
    sections = [INTRODUCTION.format(split=scores.split), "## Headline", headline(results), "## Targets"]
    is_comparable = scores.split == "test" and scores.seconds is None
    if is_comparable and _has_all_episodes(scores):
        sections += target_tables(results)
    else:
        sections.append("The targets are set for the `test` split, with each suite's own episodes and length.")
        if is_comparable:
            sections += [OTHER_COUNTS, *target_tables(results, met="met so far")]
    sections += ["## Comparisons", *comparisons(results), "## Each suite", *suite_tables(results)]
    return joined(sections) + "\n"


def _has_all_episodes(scores: ScoreFile) -> bool:
    return all(len(each) == SUITES[name].episodes for name, ran in scores.suites.items() for each in ran.values())
