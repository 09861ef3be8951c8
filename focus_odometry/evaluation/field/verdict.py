"""One verdict on a replay: how far to trust it, why, and the one thing to do next.

Each sign of trouble is a verdict of its own, and the worst is given. Only a measurement can earn trust, since
nothing in the sensors shows that the legs are longer than the URDF says.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from focus_odometry.estimation.expected_error import Cause
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.evaluation.field.run_summary import RunSummary
from focus_odometry.evaluation.field.tape import (
    CHI_SQUARED_95,
    LARGEST_ERROR,
    LEAST_TRAVEL,
    TAPE_SIGMA,
    Check,
    Span,
    tape_checks,
)
from focus_odometry.evaluation.metrics.accuracy import RELATIVE_ERROR_DISTANCE, Metrics, horizontal_errors
from focus_odometry.evaluation.metrics.alignment import heading_change_degrees, horizontal
from focus_odometry.evaluation.metrics.association import Pairs
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.lapses import lasting_lapses

# In seconds. A shorter gap is bridged, and shows in the covariance.
LONGEST_GAP = 0.5
# In m/s. A robot that stands or steps on the spot covers less ground.
WALKING_SPEED = 0.15
# As a share of the distance: the default of max_expected_error. Raising that to silence a warning earns no trust.
SMALL_ERROR = 0.03
# A reference must span this share of the run's time to verify it, and all but these seconds to overrule its doubts.
MOST_OF_THE_RUN, UNSPANNED_SECONDS = 0.9, 1.0

TAPE_A_WALK = "Measure a straight walk of 10 m with a tape, and replay it with --distance."
WALK_A_LOOP = "Record a walk that ends on its starting mark, and replay it with --closed-loop."
RECORD_AGAIN = "Record the walk again, with the robot standing on its own feet for 5 s before and after."
CALIBRATE = "Run `focus-odometry calibrate` on this bag with the same {}, and test the result on a new walk."
CORRECT_THE_DRIFT = "Let the robot stand still for 5 s now and then, or correct the drift with pose_topic."
CHECK_THE_HEIGHT = "Check that the floor is level. If it is, run `focus-odometry calibrate`, which finds a tilted IMU."


class Trust(IntEnum):
    NONE = 0
    LIMITED = 1
    UNCHECKED = 2
    MEASURED = 3


HEADLINES = {
    Trust.NONE: "Do not trust this run.",
    Trust.LIMITED: "Use this run with care.",
    Trust.UNCHECKED: "This run is not verified.",
    Trust.MEASURED: "You can trust this run.",
}


class Verdict(NamedTuple):
    trust: Trust
    reason: str
    next_step: str
    narrower_headline: str = ""
    """For a measurement that shows only a part of the pose."""

    @property
    def headline(self) -> str:
        return self.narrower_headline or HEADLINES[self.trust]


class AgainstReference(NamedTuple):
    pairs: Pairs
    metrics: Metrics
    warnings: list[str]
    """Of faults in the reference."""


class Judge:
    def __init__(self, run: RunSummary, parameters: Parameters, status: Status, notices: Sequence[Notice]) -> None:
        """`status` is the run's last."""
        self._run, self._parameters, self._status, self._notices = run, parameters, status, notices
        self._path = run.path()
        self._span, self._seconds = Span.of(self._path), float(np.ptp(self._path.stamps_ns)) * 1e-9

    def verdict(self, distance: float | None = None, reference: AgainstReference | None = None) -> Verdict:
        """`distance` is by tape: zero for a closed loop."""
        has_scale = distance is not None and self._span.shows_scale(distance)
        doubts = list(self._of_expectations("--reference" if reference else "--distance" if has_scale else None))
        measured = [] if distance is None else list(self._of_tape(distance))
        if reference:
            by_reference = _worst(self._of_reference(reference))
            if doubts and _worst(doubts).trust <= by_reference.trust < Trust.UNCHECKED:
                # The odometry saw the trouble too, and knows its cause.
                by_reference = by_reference._replace(next_step=_worst(doubts).next_step)
            if reference.metrics.duration >= self._seconds - UNSPANNED_SECONDS:
                doubts = []
            # A reference shows all that a tape does, so only a tape that disagrees counts beside it.
            measured = [by_reference, *(each for each in measured if each.trust < Trust.UNCHECKED)]
        if self._span.reach < LEAST_TRAVEL:
            reason = f"The robot went only {self._span.reach:.1f} m from its start, which is too little to judge by."
            measured.insert(0, Verdict(Trust.UNCHECKED, reason, TAPE_A_WALK))
        # Causes come before the errors that they bring.
        return _worst([*self._of_input(), *doubts, *(measured or [self._unmeasured()])])

    def _unmeasured(self) -> Verdict:
        expected = self._run.expected_error()
        own = f"The odometry expects an error of {100 * expected[0]:.1f} % of the distance. " if expected else ""
        reason = f"{own}Nothing was measured, and a wrong leg length or a slow drift of the heading would not show."
        return Verdict(Trust.UNCHECKED, reason, TAPE_A_WALK)

    def _of_input(self) -> Iterator[Verdict]:
        status = self._status
        if status.restarts or self._run.stamps_went_back:
            reason = "Time jumps back in it, so the poses before and after cannot be judged as one path."
            yield Verdict(Trust.NONE, reason, "Split the bag at the jump, or record the walk again.")
        trust = min(_trust(self._uncertainty()[1]), Trust.LIMITED)
        for notice in self._notices:
            if notice.level == Level.ERROR:
                yield Verdict(trust, "Part of its input was refused.", notice.text)
        if (gap := max(status.imu.longest_gap_s, status.joints.longest_gap_s)) > LONGEST_GAP:
            reason = f"It has a gap of {gap:.1f} s, in which the motion is unknown."
            yield Verdict(trust, reason, "Record again on the robot's own computer, or over a cable.")

    def _of_expectations(self, scale_option: str | None) -> Iterator[Verdict]:
        """By what the odometry says of itself. `scale_option` is the one with which `calibrate` could see the scale."""
        expected, cause = self._run.expected_error() or (0.0, Cause.STRIDES)
        cure = cause.cure
        if cause is Cause.STRIDES and (expected > LARGEST_ERROR or self._parameters.stride_errors):
            # A calibration cannot correct so much, or has been tried.
            cure = Cause.FOOTING.cure
        elif cause is Cause.STRIDES:
            cure = CALIBRATE.format(scale_option) if scale_option else TAPE_A_WALK
        if (trust := _trust(expected)) < Trust.MEASURED:
            reason = f"The odometry expects an error of {100 * expected:.1f} % of the distance, because {cause.reason}."
            yield Verdict(trust, reason, cure)
        sigma, share = self._uncertainty()
        if (trust := _trust(share)) < Trust.MEASURED:
            reason = f"Its position is uncertain by {sigma:.2f} m, in a walk of {self._span.length:.1f} m."
            unsupported = [lapse for lapse in lasting_lapses(self._status) if not lapse.cure]
            if unsupported:
                seconds = sum(lapse.end_ns - lapse.begin_ns for lapse in unsupported) * 1e-9
                yield Verdict(trust, f"{reason} For {seconds:.1f} s, the feet did not carry the robot.", RECORD_AGAIN)
            elif (heading := self._run.largest_sigmas()[2]) * self._span.reach > sigma:
                reason += f" The main cause is its heading, which is uncertain by {math.degrees(heading):.1f} deg."
                yield Verdict(trust, reason, CORRECT_THE_DRIFT)
            else:
                yield Verdict(trust, reason, cure)

    def _uncertainty(self) -> tuple[float, float]:
        """The position's largest standard deviation in metres, and as a share of the path."""
        sigma = math.hypot(*self._run.largest_sigmas()[:2])
        return sigma, sigma / max(self._span.length, RELATIVE_ERROR_DISTANCE)

    def _of_tape(self, distance: float) -> Iterator[Verdict]:
        run, span = self._run, self._span
        level, height = tape_checks(span, run.last.pose_covariance[:3, :3], distance, run.posture_rise())
        shows_scale = span.shows_scale(distance)
        if self._walks_at_an_end():
            next_step = RECORD_AGAIN
        elif level.share > LARGEST_ERROR:
            what = "--distance is the straight line from start to end, in metres" if distance else "the loop was closed"
            next_step = f"Check that {what}. If so, look for slipping feet and a wrong URDF."
        else:
            next_step = CALIBRATE.format("--distance") if shows_scale else CORRECT_THE_DRIFT
        yield from self._of_check(level, next_step)
        for verdict in self._of_check(height, CHECK_THE_HEIGHT):
            # Only a loop is sure to end at the height at which it began.
            yield verdict._replace(trust=Trust.LIMITED) if distance else verdict
        passed = f"{_described(level)}, and the covariance covers it."
        if shows_scale:
            turn = heading_change_degrees(self._path)
            reason = f"{passed} The heading changed by {abs(turn):.1f} deg, which a tape cannot check."
            headline = "You can trust this run's distance, but its heading is not verified."
            yield Verdict(Trust.MEASURED, reason, WALK_A_LOOP, headline)
        elif distance:
            reason = f"{passed} But the walk ends too near its start to show the strides' length."
            yield Verdict(Trust.UNCHECKED, reason, TAPE_A_WALK)
        else:
            reason = f"{passed} A loop closes even if every stride is too long."
            headline = "This run closes its loop, but the loop's size is not verified."
            yield Verdict(Trust.UNCHECKED, reason, TAPE_A_WALK, headline)

    def _walks_at_an_end(self) -> bool:
        """Then the bag does not span the walk from mark to mark."""
        points, seconds = horizontal(self._path), (self._path.stamps_ns - self._path.stamps_ns[0]) * 1e-9
        inner = np.interp((1.0, self._seconds - 1.0), seconds, points)
        return bool(np.abs(inner - points[[0, -1]]).max() > WALKING_SPEED)

    def _of_reference(self, reference: AgainstReference) -> Iterator[Verdict]:
        metrics = reference.metrics
        length = metrics.path_length
        level, height, heading = (math.sqrt(CHI_SQUARED_95[1]) * sigma for sigma in self._run.largest_sigmas())
        # A reference has its own noise, and its markers are no more exactly at the base than a mark on the floor.
        slack = math.sqrt(CHI_SQUARED_95[1]) * TAPE_SIGMA
        largest, rise = float(horizontal_errors(reference.pairs).max()), metrics.height_error
        turn = metrics.heading_error_degrees or 0.0
        turn_bound = math.degrees(math.hypot(heading, slack / max(length, LEAST_TRAVEL)))
        position = Check("largest position", largest, length, math.hypot(level, slack))
        # Motion on the spot has a relative error too, but it is of the sway.
        relative = (metrics.relative_error_percent or 0.0) if self._span.reach >= LEAST_TRAVEL else 0.0
        checks = {
            Check("relative", relative, 100.0, unit="%"): CALIBRATE.format("--reference"),
            position: CALIBRATE.format("--reference"),
            Check("RMS height", rise, length, math.hypot(height, slack)): CHECK_THE_HEIGHT,
            # A radian of the heading's error adds a metre to the side for each metre walked.
            Check("RMS heading", turn, math.degrees(1.0), turn_bound, "deg"): CORRECT_THE_DRIFT,
        }
        for check, next_step in checks.items():
            yield from self._of_check(check, reference.warnings[-1] if reference.warnings else next_step)
        passed = f"{_described(position)}, and the covariance covers it."
        if metrics.duration < MOST_OF_THE_RUN * self._seconds:
            reason = f"The reference spans only {metrics.duration:.0f} s of it. There, {passed[0].lower()}{passed[1:]}"
            yield Verdict(Trust.UNCHECKED, reason, "Record a reference of the whole walk.")
        else:
            yield Verdict(Trust.MEASURED, passed, "Test the other floors and gaits that the robot will meet.")

    def _of_check(self, check: Check, next_step: str) -> Iterator[Verdict]:
        trust = _trust(check.share)
        if check.exceeds_bound:
            lower = Trust.LIMITED if trust is Trust.MEASURED else Trust.NONE
            yield Verdict(lower, f"{_described(check)}, which is more than its covariance allows.", next_step)
        elif trust < Trust.MEASURED:
            yield Verdict(trust, f"{_described(check)}.", next_step)


def _trust(share: float) -> Trust:
    """For an error of that share of the distance."""
    return Trust.NONE if share > LARGEST_ERROR else Trust.LIMITED if share > SMALL_ERROR else Trust.MEASURED


def _worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of those that are equally bad."""
    return min(verdicts, key=lambda verdict: verdict.trust)


def _described(check: Check) -> str:
    size = f"{abs(check.error):.{3 if check.unit == 'm' else 1}f} {check.unit}"
    return f"The {check.name} error is {size}{check.percent_text}"
