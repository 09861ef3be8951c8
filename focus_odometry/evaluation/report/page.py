"""The report's HTML. It loads nothing and runs no script."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

from matplotlib.figure import Figure

from focus_odometry.estimation.status import Notice, Status
from focus_odometry.evaluation.field.result import Result
from focus_odometry.evaluation.field.verdict import Verdict
from focus_odometry.evaluation.report import plots
from focus_odometry.evaluation.report.log import Digest
from focus_odometry.evaluation.report.summary import Row, metric_rows
from focus_odometry.recordings.lapses import lasting_lapses

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin: 0 0 1rem; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 0; padding-top: 1rem; border-top: 1px solid #e1e4e8; }
p, small, dt { color: #57606a; }
p { margin: .2rem 0 .6rem; }
img { width: 100%; }
section { break-inside: avoid; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); gap: .7rem; }
.cards div { background: #f4f6f8; border-radius: 6px; padding: .7rem .9rem; }
.cards b { display: block; font-size: 1.45rem; }
.cards small { display: block; line-height: 1.3; }
.warning { color: inherit; background: #fff6e0; border-left: 4px solid #d55e00; padding: .5rem .8rem; }
.verdict { border-left: 8px solid; border-radius: 6px; padding: .8rem 1.1rem; margin-bottom: 1rem; }
.verdict b:first-child { font-size: 1.45rem; }
.verdict p { color: inherit; }
.verdict.none { border-color: #b42318; background: #fdeceb; }
.verdict.limited { border-color: #d55e00; background: #fff6e0; }
.verdict.unchecked { border-color: #6e7781; background: #f4f6f8; }
.verdict.measured { border-color: #009e73; background: #e6f6f0; }
table { border-collapse: collapse; width: 100%; margin-bottom: 1rem; }
th, td { text-align: left; padding: .25rem .9rem; border-bottom: 1px solid #e1e4e8; }
td:first-child { color: #57606a; }
dl { display: grid; grid-template-columns: minmax(8rem, max-content) 1fr; gap: .15rem 1.5rem; }
dd { margin: 0; }
"""
# Dots per inch for the scatter plots, which are bitmaps inside the drawings.
RASTER_DPI = 150


def page(
    title: str,
    facts: Mapping[str, str],
    notices: Sequence[Notice],
    digest: Digest,
    result: Result,
    status: Status | None,
) -> str:
    stamps_ns, calibration = digest.overview["stamp_ns"], status.calibration if status else {}
    times = {
        number: max(each.stamp_ns - stamps_ns[0], 0) * 1e-9 for number, each in enumerate(notices, 1) if each.stamp_ns
    }
    warnings = [
        f"{number}. At {times[number]:.1f} s: {each.text}" if number in times else each.text
        for number, each in enumerate(notices, 1)
    ]
    seconds = float(stamps_ns[-1] - stamps_ns[0]) * 1e-9
    pairs, other = result.reference and result.reference.pairs, result.compared
    if result.reference:
        metrics = result.reference.metrics
        rows = [*metric_rows(metrics), Row("Compared", f"{metrics.duration:.1f} s", f"{metrics.compared_poses} poses")]
        path_note = "The estimate is turned and moved onto the reference, never scaled. Drop-outs are left blank."
    else:
        rows = [] if result.table else _own_rows(digest, seconds)
        path_note = f"The base frame in {facts.get('frame', 'odom')}."
    if other:
        path_note += " The other odometry is turned and moved so that its first 2 m match the estimate's."
    height_note = "In the map." if facts.get("frame") == "map" else "Above the floor on which the run began."
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{STYLE}</style>\n<h1>{escape(title)}</h1>",
        _verdict(result.verdict),
        _table(result.table),
        *(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
        '<div class="cards">',
        *(
            f"<div>{escape(row.label)}<b>{escape(row.value)}</b><small>{escape(row.meaning)}</small></div>"
            for row in rows
        ),
        "</div>",
        _section("Path from above", path_note, plots.path_figure(digest, pairs, other)),
        _section(
            "Timeline",
            "The error that the odometry expected of each metre, below any numbered warnings and times of trouble.",
            plots.timeline_figure(digest, lasting_lapses(status) if status else (), times),
        ),
        _section(
            "Error over time",
            "The horizontal error is measured after that alignment, so it does not start at zero.",
            plots.error_figure(digest, pairs) if pairs else None,
        ),
        _section(
            "Heading error",
            "Since the first pose, beside the published bound.",
            plots.heading_figure(digest, pairs) if pairs else None,
        ),
        _section(
            "Uncertainty over time",
            "The published standard deviations: expected, not measured. Blank while the first steps are being checked.",
            None if pairs else plots.uncertainty_figure(digest),
        ),
        _section("Velocity", "Along the base frame's axes.", plots.velocity_figure(digest, pairs)),
        _section("Height", height_note, plots.height_figure(digest, pairs, other)),
        _section(
            "Foot reliability, close up",
            "The seconds in which the legs moved most. The reliability, also shown as shading, should be high "
            "while a foot is planted, and fall as the foot rolls, slips or swings.",
            plots.close_up_figure(digest),
        ),
        _section(
            "Foot reliability over the whole run",
            "Each dot is one moment. On level ground, "
            "a reliable foot that is far above the other suggests a wrong URDF or frame.",
            plots.reliability_figure(digest),
        ),
        _section(
            "What was learnt", "Each with one standard deviation.", plots.learnt_figure(digest) if calibration else None
        ),
        _listing("The calibration at the end, with standard deviations", calibration),
        _listing("This run", facts),
        "</html>\n",
    ]
    # A file name need not be valid Unicode.
    return "\n".join(parts).encode(errors="replace").decode()


def _verdict(verdict: Verdict) -> str:
    return (
        f'<div class="verdict {verdict.trust.name.lower()}"><b>{escape(verdict.headline)}</b>'
        f"<p>{escape(verdict.reason)}</p><p><strong>Next:</strong> {escape(verdict.next_step)}</p></div>"
    )


def _table(rows: Sequence[Sequence[str]]) -> str:
    tags = ["th", *["td"] * len(rows)]
    lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=False))
    return "\n".join(["<table>", *(f"<tr>{line}</tr>" for line in lines), "</table>"]) if rows else ""


def _own_rows(digest: Digest, seconds: float) -> list[Row]:
    moved = digest.overview["position"][-1] - digest.overview["position"][0]
    return [
        Row("Duration", f"{seconds:.1f} s", "from the first pose to the last"),
        Row("Path", f"{digest.path_length:.2f} m", "horizontal, sway included"),
        Row("Start to end", f"{abs(complex(*moved[:2])):.3f} m", "horizontal, in a straight line"),
        Row("Height gained", f"{moved[2]:+.3f} m", "from the first pose to the last"),
    ]


def _listing(heading: str, entries: Mapping[str, str]) -> str:
    rows = [f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in entries.items()]
    return "\n".join([f"<h2>{heading}</h2>\n<dl>", *rows, "</dl>"]) if rows else ""


def _section(heading: str, note: str, figure: Figure | None) -> str:
    if figure is None:
        return ""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=RASTER_DPI, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    return f'<section><h2>{heading}</h2><p>{note}</p><img alt="{heading}" src="{source}"></section>'
