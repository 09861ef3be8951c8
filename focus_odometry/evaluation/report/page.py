"""The report's HTML. It loads nothing and runs no script."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

from matplotlib.figure import Figure

from focus_odometry.estimation.status import Notice, Status
from focus_odometry.evaluation.metrics.accuracy import measure
from focus_odometry.evaluation.metrics.association import Pairs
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
    pairs: Pairs | None,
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
    if pairs is None:
        rows = _own_rows(digest, seconds)
        path_note = f"The base frame in {facts.get('frame', 'odom')}."
        error = ("Uncertainty over time", "There is no reference, so this is the filter's own estimate of its error.")
    else:
        metrics = measure(pairs)
        rows = [*metric_rows(metrics), Row("Compared", f"{metrics.duration:.1f} s", f"{metrics.compared_poses} poses")]
        path_note = "The estimate is turned and moved onto the reference, never scaled. Drop-outs are left blank."
        error = ("Error over time", "The horizontal error is after that alignment, so it does not start at zero.")
    height_note = "In the map." if facts.get("frame") == "map" else "Above the floor on which the run began."
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{STYLE}</style>\n<h1>{escape(title)}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
        '<div class="cards">',
        *(
            f"<div>{escape(row.label)}<b>{escape(row.value)}</b><small>{escape(row.meaning)}</small></div>"
            for row in rows
        ),
        "</div>",
        _section("Path from above", path_note, plots.path_figure(digest, pairs)),
        _section(
            "Timeline",
            "The numbered warnings, when the robot lacked support or was not to be trusted, and the error it expected.",
            plots.timeline_figure(digest, lasting_lapses(status) if status else (), times),
        ),
        _section(*error, plots.error_figure(digest, pairs)),
        _section(
            "Heading error", "Since the first pose, beside the published bound.", plots.heading_figure(digest, pairs)
        ),
        _section("Velocity", "Along the base frame's axes.", plots.velocity_figure(digest, pairs)),
        _section("Height", height_note, plots.height_figure(digest, pairs)),
        _section(
            "Foot reliability, close up",
            "The seconds in which the legs moved most. The shading repeats the reliability. "
            "It should be high while a sole rests, and fall as it rolls, slips or swings.",
            plots.close_up_figure(digest),
        ),
        _section(
            "Foot reliability over the whole run",
            "Each dot is one moment. On level ground, trusted dots far right of zero suggest a wrong URDF or frame.",
            plots.reliability_figure(digest),
        ),
        _section("What was learnt", "Each with one standard deviation.", plots.learnt_figure(digest))
        if calibration
        else "",
        _listing("Learnt of the hardware by the end, each with its standard deviation", calibration),
        _listing("This run", facts),
        "</html>\n",
    ]
    # A file name need not be valid Unicode.
    return "\n".join(parts).encode(errors="replace").decode()


def _own_rows(digest: Digest, seconds: float) -> list[Row]:
    moved = digest.overview["position"][-1] - digest.overview["position"][0]
    return [
        Row("Duration", f"{seconds:.1f} s", "from the first pose to the last"),
        Row("Path", f"{digest.path_length:.2f} m", "horizontal, sway included"),
        Row("Start to end", f"{abs(complex(*moved[:2])):.3f} m", "the error, if the robot came back to its start"),
        Row("Height gained", f"{moved[2]:+.3f} m", "from the first pose to the last"),
    ]


def _listing(heading: str, entries: Mapping[str, str]) -> str:
    rows = [f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in entries.items()]
    return "\n".join([f"<h2>{heading}</h2>\n<dl>", *rows, "</dl>"]) if rows else ""


def _section(heading: str, note: str, figure: Figure) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=RASTER_DPI, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    return f'<section><h2>{heading}</h2><p>{note}</p><img alt="{heading}" src="{source}"></section>'
