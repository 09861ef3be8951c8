import base64
import dataclasses
import tracemalloc
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.evaluation.field.result import Result
from focus_odometry.evaluation.field.verdict import AgainstReference, Trust, Verdict
from focus_odometry.evaluation.metrics.accuracy import compare, measure
from focus_odometry.evaluation.report import plots
from focus_odometry.evaluation.report.log import MOST_PLOTTED, EstimateLog
from focus_odometry.evaluation.report.report import Report
from focus_odometry.recordings.trajectories.trajectory import Trajectory

MARKUP = '<script>alert("x")</script> & $x^{$ \udcff'
STILL = Estimate(
    0,
    np.zeros(3),
    np.eye(4)[3],
    np.zeros(3),
    np.zeros(3),
    np.eye(6),
    np.eye(6),
    np.ones(2),
    np.zeros((2, 3)),
    np.ones(2),
)


def walk(frames):
    """Along x at 0.5 m/s."""
    for frame in range(frames):
        yield dataclasses.replace(STILL, stamp_ns=frame * 20_000_000, position=np.array([frame / 100, 0, 1]))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def page_of(estimates, reference=None, text="walk"):
    with Report(text, {text: text}) as report:
        for estimate in estimates:
            report.add(estimate)
        against = None
        if reference:
            pairs = compare(report.trajectory(), reference)
            against = AgainstReference(pairs, measure(pairs), [])
        table = [["", text], ["row", "cell"]] if text == MARKUP else []
        result = Result(Verdict(Trust.NONE, text, text), table, against)
        return Page(report.html(result, [Notice(Level.WARN, text, 1)]))


def test_the_page_stands_alone_and_keeps_text_as_text():
    page = page_of(walk(501), text=MARKUP)
    assert "script" not in dict(page.tags)
    assert page.text.count(MARKUP[:-1]) == 8
    sources = [value for _, attributes in page.tags for name, value in attributes.items() if name in ("src", "href")]
    assert len(sources) == 7
    for source in sources:
        drawing = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(drawing).tag.endswith("svg")


def test_the_page_opens_with_the_verdict_and_has_no_error_plots_without_a_reference():
    page = page_of(walk(501))
    assert page.text.index("Do not trust this run.") < page.text.index("Path5.00 m")
    assert not [each["alt"] for tag, each in page.tags if tag == "img" and "error" in each["alt"].lower()]


def test_with_a_reference_the_page_gives_the_error():
    frames = np.r_[0:200, 301:501]
    longer = np.column_stack([0 * frames, frames / 100 * 1.1, 0 * frames])
    page = page_of(walk(501), Trajectory(frames * 20_000_000, longer, np.tile(np.eye(4)[3], (400, 1))))
    assert f"ATE{np.std(frames / 1000):.4f} m" in page.text
    assert "Amplitude ratio0.909" in page.text
    headings = [each["alt"] for tag, each in page.tags if tag == "img"]
    assert ("Error over time" in headings, "Heading error" in headings) == (True, False)


def test_a_looped_bag_is_reported_up_to_the_jump():
    page = page_of([*walk(1), *walk(100)])
    assert "Time jumped back" in page.text
    assert "Duration0.0 s" in page.text


def test_no_poses_make_no_page():
    with pytest.raises(FocusError, match="no pose"):
        page_of([])


def test_a_long_run_is_thinned_but_keeps_its_length_and_its_liveliest_moment():
    log = EstimateLog()
    for frame, estimate in enumerate(walk(40_000)):
        log.add(dataclasses.replace(estimate, leg_joint_speeds=np.full(2, 9.0)) if frame == 31_111 else estimate)
    tracemalloc.start()
    digest = log.digest()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * MOST_PLOTTED * digest.overview.itemsize
    assert len(set(np.diff(digest.overview["stamp_ns"][:-1]))) == 1
    assert (digest.overview["position"][-1, 0], digest.path_length) == pytest.approx((399.99, 399.99))
    assert (len(digest.close_up), digest.close_up["leg_joint_speeds"].max()) == (300, 9)
    assert len(log.trajectory().stamps_ns) == 40_000
    log.close()


def test_no_line_is_drawn_across_missing_poses():
    log = EstimateLog()
    for frame, estimate in enumerate(walk(300)):
        if not 100 <= frame < 200:
            log.add(estimate)
    digest = log.digest()
    log.close()
    figures = [draw(digest, None) for draw in (plots.velocity_figure, plots.height_figure)]
    for figure in (*figures, plots.uncertainty_figure(digest), plots.close_up_figure(digest)):
        for axes in figure.axes:
            assert np.nanmax(np.diff(axes.lines[0].get_xdata())) == pytest.approx(0.02)
