"""The whole of docs/results.md, so that none of its figures or verdicts is written by hand."""

from statistics import fmean

from focus_odometry.lab.benchmark.figures import FIGURES, cell, pooled, summary, worst
from focus_odometry.lab.benchmark.score_files import Results, ScoreFile, Scores
from focus_odometry.lab.benchmark.suites import ABLATIONS, BASELINES, SUITES, TITLES
from focus_odometry.lab.benchmark.tables import (
    COVERAGES,
    RELATIVE,
    best_baseline,
    headline,
    headline_figure,
    joined,
    walks_of,
)
from focus_odometry.lab.benchmark.targets import SITUATIONS, SOUND, WORN
from focus_odometry.markdown import markdown_table

COVERED = 85.0
INTRODUCTION = """\
# Results

```sh
focus-odometry benchmark --holosoma holosoma/ --recordings recordings/ --json scores.json
focus-odometry results scores.json --brief --output docs/results.md
```

These commands write this page, from the `{split}` split. The first also prints every target and every suite in full.
[The benchmark](benchmark.md) defines the suites and the baselines, and
[Evaluating](evaluating.md#metrics) defines the errors.

Everything is simulated, except the iCub's, the Go1's and SCALER's recordings. No network was trained on those, but they
were in view during development, so they are no blind test. Nothing has run on a real A3 Ultra.

For the Go1, the relative error is that of the path's length."""
TRAINING = """\
The networks had [unequal training](training.md#rebuilding-the-shipped-networks): `focus` had 91 hours of data and
67,300 steps, `paper` 12 hours and 9,000 steps, `coco` 11 hours and 12,000 steps, and `legolas` the
A3's share of those."""


def brief_page(scores: ScoreFile) -> str:
    results = scores.suites
    walks = dict(sorted(walks_of(results).items(), key=lambda suite: SUITES[suite[0]].source != "real"))
    baselines = (
        _baselines(walks),
        _losses(walks),
        _papers_losses(walks),
        _ablations(walks),
        _other_runs(walks),
        _situations(results),
    )
    sections = (
        "## Headline",
        headline(walks, with_baseline=False),
        "## Against the baselines",
        TRAINING,
        *baselines,
        "## Coverage",
    )
    return joined([INTRODUCTION.format(split=scores.split), *sections, _coverage(results), _trust(results)]) + "\n"


def _table(title: str, results: Results, methods: list[str]) -> str:
    rows = [
        [SUITES[name].title + " (ATE, cm)" * (not SUITES[name].travels)]
        + [cell(ran.get(method, []), headline_figure(name)) for method in methods]
        for name, ran in results.items()
    ]
    return markdown_table(title, ["suite", *map(TITLES.__getitem__, methods)], rows)


def _baselines(walks: Results) -> str:
    return _table("Relative error, %", walks, ["focus", *BASELINES])


def _ablations(walks: Results) -> str:
    chosen = {name: ran for name, ran in walks.items() if SUITES[name].ablations}
    return _table("The paper's ablations: relative error, %", chosen, ["paper", *ABLATIONS])


def _other_runs(walks: Results) -> str:
    methods = ["focus", "focus_no_efforts", "focus_remembered", "focus_remembered_no_efforts", "focus_calibrated"]
    return _table("Worn robots: relative error, %", {name: walks[name] for name in WORN if name in walks}, methods)


def _losses(walks: Results) -> str:
    losses = []
    for name, ran in walks.items():
        figure = headline_figure(name)
        if (best := best_baseline(ran, figure)) and _beats(ran, best, "focus", figure):
            shown = (cell(ran[method], figure) for method in ("focus", best))
            losses.append(f"- {SUITES[name].title}: {' against '.join(shown)} ({TITLES[best]}).")
    return (
        f"`focus` loses to a baseline in {len(losses)} of {len(walks)} suites:\n\n" + "\n".join(losses)
        if losses
        else ""
    )


def _papers_losses(walks: Results) -> str:
    own, lines = {name: ran for name, ran in walks.items() if ran.get("paper")}, []
    for method in ("focus", *BASELINES):
        lost = [name for name, ran in own.items() if _beats(ran, method, "paper", headline_figure(name))]
        if lost:
            where = "all" if len(lost) == len(own) else ", ".join(f"`{name}`" for name in lost)
            lines.append(f"- {TITLES[method]}: {where}.")
    return f"`paper` runs in {len(own)} suites, and loses in these to:\n\n" + "\n".join(lines) if lines else ""


def _beats(ran: dict[str, list[Scores]], method: str, other: str, figure: str) -> bool:
    error, others = (summary(ran.get(each, []), figure) for each in (method, other))
    return error is not None and others is not None and abs(error) < abs(others)


def _situations(results: Results) -> str:
    ran = pooled(results, SITUATIONS)
    if not {"focus", "lowest_foot"} <= ran.keys():
        return ""
    focus, lowest = (
        f"{cell(ran[method], RELATIVE)} % (at worst {FIGURES[RELATIVE].shown(worst(ran[method], RELATIVE))} %)"
        for method in ("focus", "lowest_foot")
    )
    return (
        f"Over the {len(ran['focus'])} episodes of [the situations](benchmark.md#suites), the relative error of "
        f"`focus` is {focus}. That of `lowest_foot` is {lowest}."
    )


def _coverage(results: Results) -> str:
    rows = []
    for figure in COVERAGES:
        shares = {name: summary(ran.get("focus", []), figure) for name, ran in results.items()}
        if known := {name: share for name, share in shares.items() if share is not None}:
            below = ", ".join(f"{name} ({share:.0f})" for name, share in known.items() if share < COVERED)
            part = FIGURES[figure].name.partition(" inside")[0]
            rows.append([part, str(len(known)), f"{fmean(known.values()):.0f}", below or "none"])
    header = ["error", "suites", "mean, %", f"suites below {COVERED:g} %"]
    return markdown_table("The share of the time in which the error of `focus` is inside its 95 % bound", header, rows)


def _trust(results: Results) -> str:
    troubled, sound = (pooled(results, names).get("focus", []) for names in (SITUATIONS, SOUND))
    if summary(troubled, "warned_share") is None or summary(sound, "warned_percent") is None:
        return ""
    return (
        f"In the situations, [the status](node.md#the-status) warns for {cell(troubled, 'warned_share')} % of the "
        "time in which the relative error is over 5 %. On sound robots it warns for "
        f"{cell(sound, 'warned_percent')} % of the time, the first steps included."
    )
