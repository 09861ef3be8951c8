"""The plots of the report and of the demo."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.status import Lapse
from focus_odometry.evaluation.field.comparison import Compared
from focus_odometry.evaluation.metrics.accuracy import (
    heading_error_degrees,
    heading_errors,
    height_errors,
    horizontal_errors,
)
from focus_odometry.evaluation.metrics.alignment import best_yaw, horizontal
from focus_odometry.evaluation.metrics.association import Pairs
from focus_odometry.evaluation.report.log import LEARNT, MOST_PLOTTED, Digest
from focus_odometry.recordings.trajectories.trajectory import drop_outs

# From Okabe and Ito's palette, which people with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
BLUE, ORANGE = COLOURS[:2]
REFERENCE: dict[str, Any] = {"color": "#b4bac2", "linewidth": 3.0, "label": "reference", "zorder": 1.9}
WIDTH = 10.0
# Matplotlib would read a topic's own name as markup.
OTHER = "other odometry"
FEET = ("Left foot", "Right foot")


def path_figure(digest: Digest, pairs: Pairs | None, other: Compared | None = None) -> Figure:
    figure = _figure(5.5)
    paths, reference = {"estimate": digest.overview["position"]}, None
    if pairs is not None:
        paths["estimate"], reference = (_broken(side.positions, pairs) for side in (pairs.estimate, pairs.reference))
    if other:
        points = _thinned(horizontal(other.path))
        if pairs is not None:
            points = _as_aligned(points, digest, pairs)
        paths[OTHER] = np.column_stack([points.real, points.imag])
    _draw_paths(figure.subplots(), paths, reference)
    return figure


def error_figure(digest: Digest, pairs: Pairs) -> Figure:
    figure = _figure(2.6)
    axes = figure.subplots()
    seconds = _pair_seconds(digest, pairs)
    axes.plot(seconds, 100 * _broken(horizontal_errors(pairs), pairs), color=BLUE, label="horizontal")
    axes.plot(seconds, 100 * _broken(height_errors(pairs), pairs), color=ORANGE, label="height")
    _finish(axes, "time (s)", "error (cm)")
    return figure


def uncertainty_figure(digest: Digest) -> Figure | None:
    """None if the first steps were never checked."""
    seconds, records = _with_gaps(digest.overview, digest)
    if np.isfinite(records["horizontal_deviation"]).sum() < 2:
        return None
    figure = _figure(2.6)
    curves = {
        "horizontal position (cm)": 100 * records["horizontal_deviation"],
        "heading (°)": np.degrees(records["heading_deviation"]),
    }
    for axes, (label, values) in zip(figure.subplots(1, 2, sharex=True), curves.items(), strict=True):
        axes.plot(seconds, values, color=BLUE)
        axes.set(xlim=(0, seconds[-1]), ylim=(0, 1.1 * np.nanmax(values)))
        _finish(axes, "time (s)", label, legend=False)
    return figure


def timeline_figure(digest: Digest, lapses: Sequence[Lapse], warnings_s: Mapping[int, float]) -> Figure | None:
    """`warnings_s` has the time of each warning, by its number. A panel with nothing to show is left out."""
    seconds, records = _with_gaps(digest.overview, digest)
    has_events, has_errors = bool(lapses or warnings_s), bool(np.isfinite(records["next_metre_error"]).any())
    if not (heights := [1.2] * has_events + [2.2] * has_errors):
        return None
    figure = _figure(sum(heights) + 0.3)
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, gridspec_kw={"height_ratios": heights})[:, 0]
    if has_events:
        axes, rows = panels[0], ("warnings", "high error", "no support")
        for lapse in lapses:
            begin, row = (lapse.begin_ns - records["stamp_ns"][0]) * 1e-9, 1 if lapse.cure else 2
            axes.barh(row, (lapse.end_ns - lapse.begin_ns) * 1e-9, 0.6, begin, color=COLOURS[2 * row - 1])
        for number, time in warnings_s.items():
            circle = {"boxstyle": "circle", "fc": "w"}
            axes.text(time, 0, str(number), ha="center", va="center", clip_on=True, bbox=circle)
        axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(-0.7, len(rows) - 0.5))
        _finish(axes, "", "", legend=False)
    if has_errors:
        panels[-1].plot(seconds, 100 * records["next_metre_error"], color=BLUE)
        panels[-1].set_ylim(0, None)
        _finish(panels[-1], "", "expected error (cm/m)", legend=False)
    panels[-1].set(xlabel="time (s)", xlim=(-0.02 * seconds[-1] - 1e-3, 1.02 * seconds[-1] + 1e-3))
    return figure


def heading_figure(digest: Digest, pairs: Pairs) -> Figure | None:
    """None for a reference without orientations."""
    if heading_error_degrees(pairs) is None:
        return None
    figure = _figure(2.6)
    axes = figure.subplots()
    seconds, records = _with_gaps(digest.overview, digest)
    bound = 1.96 * np.degrees(records["heading_deviation"])
    axes.fill_between(seconds, -bound, bound, color=BLUE, alpha=0.15, lw=0, label="95 % bound")
    axes.plot(_pair_seconds(digest, pairs), np.degrees(_broken(heading_errors(pairs), pairs)), BLUE, label="error")
    _finish(axes, "time (s)", "heading (°)")
    return figure


def learnt_figure(digest: Digest) -> Figure:
    figure = _figure(4.2)
    seconds, records = _with_gaps(digest.overview, digest)
    for index, (axes, (_, _, label, _)) in enumerate(zip(figure.subplots(2, 2, sharex=True).flat, LEARNT, strict=True)):
        values, sigmas = records["learnt"][:, index].T
        axes.fill_between(seconds, values - sigmas, values + sigmas, color=BLUE, alpha=0.15, lw=0)
        axes.plot(seconds, values, color=BLUE, lw=1.2)
        _finish(axes, "time (s)" if index > 1 else "", label, legend=False)
    return figure


def velocity_figure(digest: Digest, pairs: Pairs | None) -> Figure:
    figure = _figure(4.6)
    rows = figure.subplots(3, sharex=True)
    reference = None
    if pairs is not None:
        # In the estimate's axes, since a marker body may be mounted any way round.
        world = np.gradient(pairs.reference.positions, pairs.seconds, axis=0)
        reference = _broken(Rotation.from_quat(pairs.estimate.orientations_xyzw).apply(world, inverse=True), pairs)
    seconds, records = _with_gaps(digest.overview, digest)
    for axis, axes in enumerate(rows):
        axes.plot(seconds, records["velocity_base"][:, axis], color=BLUE, lw=0.9, label="estimate")
        if pairs is not None and reference is not None:
            axes.plot(_pair_seconds(digest, pairs), reference[:, axis], **REFERENCE)
        _finish(axes, "time (s)" if axis == 2 else "", f"{'xyz'[axis]} (m/s)", legend=axis == 0)
    return figure


def height_figure(digest: Digest, pairs: Pairs | None, other: Compared | None = None) -> Figure:
    figure = _figure(2.6)
    axes = figure.subplots()
    seconds, records = _with_gaps(digest.overview, digest)
    axes.plot(seconds, records["position"][:, 2], color=BLUE, lw=0.9, label="estimate")
    if pairs is not None:
        pair_seconds = _pair_seconds(digest, pairs)
        first_height = records["position"][np.nanargmin(np.abs(seconds - pair_seconds[0])), 2]
        reference = pairs.reference.positions[:, 2] - pairs.reference.positions[0, 2] + first_height
        axes.plot(pair_seconds, _broken(reference, pairs), **REFERENCE)
    if other and other.path.has_height:
        other_seconds = (other.path.stamps_ns - records["stamp_ns"][0]) * 1e-9
        axes.plot(_thinned(other_seconds), _thinned(other.path.positions[:, 2]), color=ORANGE, lw=0.9, label=OTHER)
    _finish(axes, "time (s)", "base height (m)")
    return figure


def close_up_figure(digest: Digest) -> Figure:
    figure = _figure(4.8)
    seconds, records = _with_gaps(digest.close_up, digest)
    heights = 100 * (records["foot_heights"] - records["foot_heights"].min())
    grid = figure.subplots(3, 2, sharex=True, sharey="row")
    for foot, column in enumerate(grid.T):
        weights = records["foot_weights"][:, foot]
        curves = (weights, heights[:, foot], records["leg_joint_speeds"][:, foot])
        labels = ("reliability", "sole height (cm)", "joint speed (rad/s)")
        for row, axes in enumerate(column):
            axes.fill_between(seconds, weights, color=BLUE, alpha=0.12, lw=0, transform=axes.get_xaxis_transform())
            axes.plot(seconds, curves[row], color=COLOURS[row], lw=1.2)
            _finish(axes, "time (s)" if row == 2 else "", "" if foot else labels[row], legend=False)
        column[0].set(title=FEET[foot], ylim=(0, 1.03))
    return figure


def reliability_figure(digest: Digest) -> Figure:
    figure = _figure(3.4)
    records = digest.overview
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for foot, axes in enumerate(panels):
        lift = 100 * (records["foot_heights"][:, foot] - records["foot_heights"][:, 1 - foot])
        speeds, weights = records["leg_joint_speeds"][:, foot], records["foot_weights"][:, foot]
        dots = axes.scatter(lift, speeds, c=weights, s=5, lw=0, cmap="viridis_r", vmin=0, vmax=1, rasterized=True)
        axes.set_title(FEET[foot])
        _finish(axes, "height above the other sole (cm)", "" if foot else "joint speed (rad/s)", legend=False)
    figure.colorbar(dots, ax=panels, label="reliability")
    return figure


def comparison_figure(runs: Mapping[str, Pairs], title: str) -> Figure:
    """Several methods on one recording: their paths, and their errors over time."""
    figure = _figure(4.6)
    figure.suptitle(title)
    above, over_time = figure.subplots(1, 2)
    reference = next(iter(runs.values())).reference.positions
    _draw_paths(above, {name: pairs.estimate.positions for name, pairs in runs.items()}, reference)
    for (name, pairs), colour in zip(runs.items(), COLOURS, strict=False):
        over_time.plot(pairs.seconds, 100 * horizontal_errors(pairs), color=colour, lw=1.2, label=name)
    _finish(over_time, "time (s)", "horizontal error (cm)", legend=False)
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def _draw_paths(axes: Axes, paths: Mapping[str, Array], reference: Array | None) -> None:
    if reference is not None:
        axes.plot(*reference[:, :2].T, **REFERENCE)
    for rank, ((name, path), colour) in enumerate(zip(paths.items(), COLOURS, strict=False)):
        axes.plot(*path[:, :2].T, color=colour, lw=1.2, label=name, zorder=3 - rank / 10)
    axes.plot(*next(iter(paths.values()))[0, :2], "o", color="black", markersize=5, label="start", zorder=4)
    axes.set_aspect("equal", adjustable="datalim")
    _finish(axes, "x (m)", "y (m)")


def _finish(axes: Axes, x_label: str, y_label: str, legend: bool = True) -> None:
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="#e8eaed")
    axes.spines[["top", "right"]].set_visible(False)
    if legend:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=4, frameon=False, borderaxespad=0)


def _with_gaps(records: Array, digest: Digest) -> tuple[Array, Array]:
    """Seconds into the run, and the records, with a time of NaN that breaks the line wherever poses are missing."""
    stamps_ns = records["stamp_ns"]
    breaks = np.flatnonzero(drop_outs(stamps_ns)) + 1 if len(records) > 1 else np.empty(0, int)
    seconds = (stamps_ns - digest.overview["stamp_ns"][0]) * 1e-9
    return np.insert(seconds, breaks, np.nan), np.insert(records, breaks, records[breaks])


def _pair_seconds(digest: Digest, pairs: Pairs) -> Array:
    return _broken((pairs.estimate.stamps_ns - digest.overview["stamp_ns"][0]) * 1e-9, pairs)


def _as_aligned(points: Array, digest: Digest, pairs: Pairs) -> Array:
    """Points x + iy in the estimate's own frame, turned and moved as the estimate was onto the reference."""
    records = digest.overview
    first_ns, positions = records["stamp_ns"][0], records["position"]
    own = np.interp(pairs.estimate.stamps_ns - first_ns, records["stamp_ns"] - first_ns, positions @ (1, 1j, 0))
    aligned = horizontal(pairs.estimate)
    turn = np.exp(1j * best_yaw(own - own.mean(), aligned - aligned.mean()))
    return np.asarray((points - own.mean()) * turn + aligned.mean())


def _thinned(values: Array) -> Array:
    return np.asarray(values[np.linspace(0, len(values) - 1, min(len(values), MOST_PLOTTED)).astype(int)])


def _broken(values: Array, pairs: Pairs) -> Array:
    """One row for each pair, thinned for plotting, with a NaN that breaks the line at each drop-out."""
    stride = math.ceil(len(values) / MOST_PLOTTED)
    breaks = np.flatnonzero(drop_outs(pairs.estimate.stamps_ns[::stride])) + 1
    return np.insert(values[::stride], breaks, np.nan, axis=0)
