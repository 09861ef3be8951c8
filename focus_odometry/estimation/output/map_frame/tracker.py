"""Which external poses to accept, and the transform from `odom` to the map that follows from them."""

import math
from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Doubt, Estimate, MapTransform
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.output.map_frame.alignment import DELAY, LEVER, POSE, Alignments
from focus_odometry.estimation.output.map_frame.bank import PRUNING_MARGIN, Bank
from focus_odometry.estimation.output.map_frame.level import LevelFrame
from focus_odometry.estimation.output.map_frame.noise import PoseNoise
from focus_odometry.estimation.output.map_frame.pose_input import RESTAMP, LinkFix, PoseInput
from focus_odometry.estimation.output.map_frame.run_off import PROBE_TIME, RunOffCheck
from focus_odometry.estimation.output.map_frame.trail import PLACE, TIME, TRAIL
from focus_odometry.estimation.rotations import to_quaternion
from focus_odometry.estimation.status import Level

# Poses outside the gate are a jump, as at a loop closure, once so many agree with each other for so many seconds.
JUMP_POSES, JUMP_TIME = 3, 0.5
# The first pose may be an outlier, and so may the first after an absence. It is accepted once a second agrees.
FIRST_POSES = 2
# After so many seconds without a pose the SLAM may have relocalised, and what it then says is no evidence of a drift.
# A slower source is absent once it has missed so many poses.
ABSENCE, ABSENCE_POSES = 5.0, 3
# A delay in seconds, a lever arm in metres and a count of failed probes that are worth a warning.
REPORTED_DELAY, REPORTED_LEVER, REPORTED_FAILURES = 0.05, 0.15, 4
NO_POSE = "no pose"
DISAGREES = "It does not move as the legs do. Its source may have lost track, or pose_frame names another link."
TURNED = "Set pose_frame to a link with the sensor's axes. If the map is upside down, the first steps will show that."


class MapTracker:
    """The filters stay at the last pose's time, and the odometry carries the best one on: late poses need no rewind.

    A pose outside the gate starts a second bank, the candidate, which takes over if the next poses agree with it.
    """

    def __init__(self, poses: PoseInput, events: EventLog) -> None:
        self._poses, self._trail, self._events = poses, poses.trail, events
        self._noise, self._level = PoseNoise(), LevelFrame()
        self._run_off: RunOffCheck | None = None
        self._earlier: deque[Estimate] = deque(maxlen=round(TRAIL * FRAME_RATE))
        self._bank: Bank | None = None
        self._live: Alignments | None = None
        self._candidate: Bank | None = None
        self._reported: set[str] = set()
        self._candidate_times: list[float] = []
        self._added_variances = self._sigmas_at_last_pose = np.zeros(6)
        self._accepted_at = self._period = 0.0
        self._rejected_since = math.inf
        """The time of the first pose that has been rejected since the last accepted one."""

    def step(self, estimate: Estimate, doubt: Doubt | None) -> MapTransform | None:
        """None until a pose is accepted."""
        # The first pose will be late, and may be the only one.
        self._earlier.append(estimate)
        if not self._poses.is_expected:
            return None
        while self._earlier:
            self._trail.add(self._earlier.popleft())
        self._estimate, self._now = estimate, self._trail.waypoints[-1].copy()
        self._now[PLACE] = estimate.position
        self._odometry_sigmas = np.sqrt(estimate.pose_covariance.diagonal() + (doubt.pose**2 if doubt else 0.0))
        for pose in self._poses.fixes():
            self._fuse(pose)
        if self._candidate and self._one_pose_is_enough:
            self._accept(self._candidate, is_new=True)
        is_awaited = self._poses.problem or not self._live or self._trail.moved_at >= self._accepted_at
        self._report(is_absent=bool(self._is_absent and is_awaited) or (self._live is None and self._bank is not None))
        if self._live is None:
            return None
        self._live = self._live.carried(self._now)
        live = self._live.published()
        origin, quaternion = live.position[0] - live.rotation[0].dot(estimate.position), to_quaternion(live.rotation[0])
        return MapTransform(origin, np.array(quaternion), self._covariance(live), self._level.map_in_level)

    def finish(self) -> None:
        if self._live is None:
            self._report(is_absent=True)

    @property
    def _is_absent(self) -> bool:
        return bool(self._now[TIME] - self._accepted_at > max(ABSENCE, ABSENCE_POSES * self._period))

    @property
    def _one_pose_is_enough(self) -> bool:
        """Whether the candidate's one pose follows a silence and is uncontradicted, on a robot that has not moved.

        A localiser sends nothing while the robot stands.
        """
        time = self._pose.time
        is_alone = self._rejected_since == time and (self._bank is None or time - self._accepted_at > ABSENCE)
        return is_alone and self._trail.moved_at < time < self._now[TIME] - JUMP_TIME

    def _fuse(self, pose: LinkFix) -> None:
        at, fix = (self._bank or self._candidate or Bank.begin(pose, self._trail, None)).best_view(pose, self._trail)
        self._pose = pose = self._noise.measured(pose, at[0, PLACE], fix.position[0], fix.rotation[0])
        self._rejected_since = min(self._rejected_since, pose.time)
        tracked = None if self._is_absent else self._bank
        corrected = tracked.corrected(pose, self._trail) if tracked else None
        if bank := corrected or self._confirmed_candidate(pose, is_jump=tracked is not None):
            self._period = pose.step
            self._accept(bank, is_new=corrected is None)
        elif tracked:
            self._poses.drop("wild", DISAGREES)
        else:
            self._poses.problem = DISAGREES

    def _confirmed_candidate(self, pose: LinkFix, is_jump: bool) -> Bank | None:
        """The candidate rests on its first pose alone, or it would follow a source that runs off."""
        corrected = self._candidate and self._candidate.corrected(pose, self._trail)
        if corrected is None:
            self._candidate, self._candidate_times = Bank.begin(pose, self._trail, self._bank), []
        times = self._candidate_times
        times.append(pose.time)
        count, duration = (JUMP_POSES, JUMP_TIME) if is_jump else (FIRST_POSES, 0.0)
        # Poses that have disagreed with the legs must then agree with them for as long.
        duration = max(duration, min(times[0] - self._rejected_since, PROBE_TIME))
        return corrected if len(times) >= count and round(times[-1] - times[0] - duration, 6) >= 0.0 else None

    def _accept(self, bank: Bank, is_new: bool) -> None:
        self._level = LevelFrame() if is_new else self._level
        self._bank, self._candidate, self._accepted_at, self._rejected_since = bank, None, self._pose.time, math.inf
        self._poses.problem = ""
        if (axis := bank.turned_axes[bank.best]) >= 0:
            self._live, self._run_off, self._level = None, None, LevelFrame()
            self._poses.drop(
                "turned link", f"It is half a turn about {'xyz'[axis]} from '{self._poses.link}'. {TURNED}"
            )
            return
        self._live, spread = bank.carried(self._now)
        self._added_variances = spread + self._noise.lasting_variances
        # The legs' own errors can look like a lever arm, so it only adds to the covariance.
        self._added_variances[:3] += np.square(self._live.state[0, LEVER]).sum()
        self._sigmas_at_last_pose = self._odometry_sigmas
        self._level.add(self._live, self._estimate)
        self._run_off = self._run_off or RunOffCheck(self._live)
        self._run_off.add(self._live)
        if not self._run_off.failures:
            self._report_setup_errors(bank.filters.state[bank.log_weights > -PRUNING_MARGIN / 2], self._live.state[0])

    def _report_setup_errors(self, states: Array, best: Array) -> None:
        """Warns once of a delay, and once of a lever arm, when all likely filters show it."""
        texts, delay, lever = {}, best[DELAY], math.hypot(*best[LEVER])
        if abs(delay) > max(REPORTED_DELAY, 2.0 * np.ptp(states[:, DELAY])):
            side = "late" if delay > 0.0 else "early"
            texts["delay"] = f"is stamped about {abs(delay):.2f} s too {side}, which is corrected. {RESTAMP}"
        if np.linalg.norm(states[:, LEVER], axis=1).min() > REPORTED_LEVER:
            texts["lever"] = f"is of a point {lever:.1f} m from '{self._poses.link}'. Set pose_frame to its link."
        for mistake in texts.keys() - self._reported:
            self._reported.add(mistake)
            self._events.notify(Level.WARN, f"The external pose {texts[mistake]}")

    def _report(self, is_absent: bool) -> None:
        """Each warning lasts for as long as its cause."""
        events = self._events
        if is_absent:
            result = "the pose in the map rests on the odometry" if self._live else "there is no pose in the map"
            cause = self._poses.problem or "Nothing comes on pose_topic."
            events.warn_once(NO_POSE, f"There is no usable external pose, so {result}. {cause}")
        else:
            events.warnings.pop(NO_POSE, None)
        if self._run_off and self._run_off.failures >= REPORTED_FAILURES:
            events.warn_once(
                "pose runs off", f"The external pose may be drifting, so its covariance grows. {DISAGREES}"
            )
        else:
            events.warnings.pop("pose runs off", None)

    def _covariance(self, live: Alignments) -> Array:
        """Of the base's pose, about the map's axes."""
        covariance = live.covariance[0, POSE, POSE]
        # The odometry knows of trouble that these filters do not model, such as a carried robot or unchecked steps.
        grown = np.maximum(self._odometry_sigmas - self._sigmas_at_last_pose, 0.0) ** 2
        variances = np.maximum(covariance.diagonal() + self._added_variances, grown)
        others, times = [], self._candidate_times
        if self._run_off and (self._run_off.failures or self._rejected_since < math.inf):
            others.append(self._run_off.trusted)
        # The poses of a source that runs off agree by chance, but not for long.
        if self._candidate and times[-1] - times[0] > (0.0 if times[0] == self._rejected_since else 2 * JUMP_TIME):
            others.append(self._candidate.filters.rows([self._candidate.best]))
        for other in others:
            variances += live.difference(live, other.carried(self._now).published())[0] ** 2
        covariance.flat[::7], axes = variances, np.zeros((6, 6))
        axes[:3, :3] = axes[3:, 3:] = live.rotation[0]
        return np.asarray(axes.dot(covariance).dot(axes.T))
