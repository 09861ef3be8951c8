"""Which external poses to believe, and the transform from `odom` to the map that follows from them."""

from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Estimate, MapTransform
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.output.map_frame.alignment import YAW, Alignment, Fix
from focus_odometry.estimation.output.map_frame.noise import PoseNoise
from focus_odometry.estimation.output.map_frame.pose_input import PoseInput
from focus_odometry.estimation.output.map_frame.trail import (
    DISTANCE,
    POSITION_SIGMA,
    TRAIL_NS,
    YAW_SIGMA,
    Trail,
    Waypoint,
)
from focus_odometry.estimation.rotations import to_quaternion

# The innovation gate: chi-squared with six degrees of freedom, with room for the error of the measured noise.
GATE = 30.0
# Poses outside the gate are a jump, as at a loop closure, once so many agree with each other for so long.
JUMP_POSES, JUMP_NS = 3, 500_000_000
# The first pose may be wild too, and so may the first after an absence, when the gate is wide. It takes a second one.
FIRST_POSES = 2
# Poses that have disagreed with the legs must then agree with them for as long, up to this.
LONGEST_PROOF_NS = 3_000_000_000
# The last poses before those may have taught a false drift, of this share of the way.
FALSE_DRIFT = 0.01
# After this long without a pose the SLAM may have relocalised, and what it then says is no evidence of a drift.
# A slower source is absent once it has missed so many poses.
ABSENCE_NS, ABSENCE_POSES = 5_000_000_000, 3
# So many jumps in so short a time are no loop closures.
MANY_JUMPS, MANY_JUMPS_NS = 5, 20_000_000_000
NO_POSE = "no pose"
DISAGREES = "It does not move as the legs do. Its source may have lost track, or pose_frame names another link."


class MapTracker:
    """The filter stays at the last pose's stamp, and the odometry carries it to the present: late poses need no rewind.

    A pose outside the gate starts a second hypothesis, which takes over if the next poses bear it out.
    """

    def __init__(self, poses: PoseInput, events: EventLog) -> None:
        self._poses, self._events = poses, events
        self._trail, self._noise = Trail(), PoseNoise()
        self._alignment: Alignment | None = None
        self._hypothesis: Alignment | None = None
        self._hypothesis_stamps_ns: list[int] = []
        self._jumps_ns: deque[int] = deque(maxlen=MANY_JUMPS)
        self._last_fix: Waypoint | None = None
        self._source_variances = np.zeros(6)
        self._earlier: deque[Estimate] = deque(maxlen=TRAIL_NS // FRAME_PERIOD_NS)
        self._first_ns = self._now_ns = self._seen_ns = self._period_ns = 0
        self._doubted_ns: int | None = None
        """The stamp of the first pose that has not been believed."""

    def step(self, estimate: Estimate) -> MapTransform | None:
        """None until a pose is believed."""
        if not self._poses.is_expected:
            # The first pose will be late, and may be the only one.
            self._earlier.append(estimate)
            return None
        while self._earlier:
            self._trail.add(self._earlier.popleft())
        now = self._trail.add(estimate)
        self._now_ns, self._first_ns = now.stamp_ns, self._first_ns or now.stamp_ns
        for fix, stated in self._poses.fixes(self._trail, now.stamp_ns):
            self._fuse(fix, stated)
        if self._poses.is_contradicted:
            self._alignment = None
            self._give_up_hypothesis()
        elif self._hypothesis and self._is_alone_and_stands(self._hypothesis, now):
            self._alignment, self._last_fix = self._hypothesis, self._hypothesis.at
            self._hypothesis, self._doubted_ns, self._poses.problem = None, None, ""
            self._hypothesis_stamps_ns.clear()
        is_awaited = self._poses.problem or not (
            self._last_fix and self._trail.has_stood_since(self._last_fix.stamp_ns)
        )
        self._report(is_absent=self._poses.is_contradicted or bool(self._is_absent and is_awaited))
        if self._alignment is None:
            return None
        # In short steps, since the heading's drift bends the way.
        if self._is_absent and (oldest := self._trail.oldest).stamp_ns - self._alignment.at.stamp_ns > JUMP_NS:
            self._alignment = self._alignment.carried(oldest)
        live = self._alignment.carried(now)
        _, position, rotation = live.expected()
        origin = position - rotation.dot(now.position)
        return MapTransform(origin, np.array(to_quaternion(rotation)), self._covariance(live))

    def finish(self) -> None:
        if self._alignment is None:
            self._report(is_absent=True)

    @property
    def _is_absent(self) -> bool:
        since_ns = self._last_fix.stamp_ns if self._last_fix else self._first_ns
        return self._now_ns - since_ns > max(ABSENCE_NS, ABSENCE_POSES * self._period_ns)

    def _is_alone_and_stands(self, hypothesis: Alignment, now: Waypoint) -> bool:
        """Whether its one pose follows a silence and has stood uncontradicted, on a robot that has not moved.

        A localiser sends nothing while the robot stands.
        """
        at, last = hypothesis.at, self._last_fix
        is_alone = self._doubted_ns == at.stamp_ns and (last is None or at.stamp_ns - last.stamp_ns > ABSENCE_NS)
        return is_alone and now.stamp_ns - at.stamp_ns > JUMP_NS and self._trail.has_stood_since(at.stamp_ns)

    def _report(self, is_absent: bool) -> None:
        """Each warning stands for as long as its cause."""
        events = self._events
        if is_absent:
            result = "the pose in the map rests on the odometry" if self._alignment else "there is no pose in the map"
            cause = self._poses.problem or "Nothing comes on pose_topic."
            events.warn_once(NO_POSE, f"There is no usable external pose, so {result}. {cause}")
        else:
            events.warnings.pop(NO_POSE, None)
        if len(self._jumps_ns) == MANY_JUMPS and self._now_ns - self._jumps_ns[0] < MANY_JUMPS_NS:
            events.warn_once(
                "pose jumps",
                "The external pose keeps jumping away from the odometry. Check that pose_frame names the link that "
                "it is of, and that its stamps are on the IMU's clock.",
            )
        else:
            events.warnings.pop("pose jumps", None)

    def _fuse(self, fix: Fix, stated_in_map: Array) -> None:
        stated = np.ravel(stated_in_map.reshape(2, 3).dot(fix.rotation**2))
        variances = self._noise.variances(fix, stated)
        step_ns, self._seen_ns = fix.odometry.stamp_ns - self._seen_ns, fix.odometry.stamp_ns
        if self._doubted_ns is None:
            self._doubted_ns = self._seen_ns
        self._source_variances = self._source_variances if self._alignment else np.maximum(stated, variances)
        tracked = None if self._is_absent else self._alignment
        alignment, distance = tracked.corrected(fix, variances) if tracked else (None, GATE)
        if distance >= GATE:
            alignment = self._test_hypothesis(fix, variances, is_jump=tracked is not None)
        if alignment is None:
            self._poses.problem = DISAGREES
            return
        self._last_fix, self._period_ns, self._doubted_ns = fix.odometry, step_ns, None
        self._source_variances = np.maximum(stated, variances)
        self._give_up_hypothesis()
        self._alignment = alignment

    def _test_hypothesis(self, fix: Fix, variances: Array, is_jump: bool) -> Alignment | None:
        """The alignment to change to, once it is borne out."""
        corrected, distance = self._hypothesis.corrected(fix, variances) if self._hypothesis else (None, GATE)
        if distance >= GATE:
            self._give_up_hypothesis()
            corrected = Alignment.begin(fix, variances, self._alignment)
        self._hypothesis, stamps_ns = corrected, self._hypothesis_stamps_ns
        stamps_ns.append(fix.odometry.stamp_ns)
        count, duration_ns = (JUMP_POSES, JUMP_NS) if is_jump else (FIRST_POSES, 0)
        duration_ns = max(duration_ns, min(stamps_ns[0] - (self._doubted_ns or stamps_ns[0]), LONGEST_PROOF_NS))
        if len(stamps_ns) < count or stamps_ns[-1] - stamps_ns[0] < duration_ns:
            return None
        if is_jump:
            self._jumps_ns.append(self._now_ns)
        stamps_ns.clear()
        return corrected

    def _give_up_hypothesis(self) -> None:
        for _ in self._hypothesis_stamps_ns:
            self._events.dropped["pose: wild"] += 1
        self._hypothesis = None
        self._hypothesis_stamps_ns.clear()

    def _covariance(self, live: Alignment) -> Array:
        """Of the base's pose, about the map's axes."""
        jacobian = live.jacobian()
        covariance = jacobian.dot(live.covariance).dot(jacobian.T)
        # The map's own errors last, so averaging the poses does not shrink them.
        variances = covariance.diagonal() + self._source_variances
        if self._last_fix:
            # The odometry knows of trouble that this filter does not model, such as a robot that is carried.
            grown = np.maximum(live.at.totals - self._last_fix.totals, 0.0) ** 2
            variances[:3] = np.maximum(variances[:3], grown[POSITION_SIGMA])
            variances[YAW] = max(variances[YAW], grown[YAW_SIGMA])
            variances[:3] += (self._doubted_ns is not None) * FALSE_DRIFT**2 * grown[DISTANCE]
        stamps_ns = self._hypothesis_stamps_ns
        # The poses of a source that runs off agree by chance, but not for long.
        if self._hypothesis and stamps_ns[-1] - stamps_ns[0] > (0 if stamps_ns[0] == self._doubted_ns else 2 * JUMP_NS):
            variances += live.innovation(self._hypothesis.carried(live.at).expected()) ** 2
        covariance.flat[::7] = variances
        axes = np.zeros((6, 6))
        axes[:3, :3] = axes[3:, 3:] = live.rotation
        return np.asarray(axes.dot(covariance).dot(axes.T))
