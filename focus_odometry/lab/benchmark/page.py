"""All that a run of the benchmark shows: the headline, each target, the comparisons and each suite."""

from focus_odometry.lab.benchmark.score_files import ScoreFile
from focus_odometry.lab.benchmark.suites import SUITES
from focus_odometry.lab.benchmark.tables import comparisons, headline, joined, suite_tables
from focus_odometry.lab.benchmark.targets import target_tables

INTRODUCTION = """\
# Results

The figures are means over the episodes of the `{split}` split. Everything is simulated but the real recordings.
docs/benchmark.md defines the suites, the methods and the figures."""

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
