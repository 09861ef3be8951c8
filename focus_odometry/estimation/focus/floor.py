"""Keeping the height from creeping on a level floor, without flattening ramps and stairs.

The floor is a plane until the soles say otherwise. On a straight walk a slope looks just like an IMU that is mounted
askew, so the filter assumes what is usual, and takes it back if a turn shows it wrong.
"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.assumption import Assumption
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.filter.update import innovation_covariance, squared_distance, update
from focus_odometry.estimation.focus.measurements.footfall import Footfall
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.focus.support.detector import PLANTED_WEIGHT
from focus_odometry.estimation.kinematics.robot import Robot

# A stance is observed when it ends or after this many frames, and only if the sole is this many metres from its last.
LONGEST_STANCE, SHORTEST_STANCE, SHORTEST_STEP = 25, 3, 0.05
# The scatter of a footfall's height, roll and pitch, in metres and radians: at first, and at least.
FIRST_SCATTER = np.array((4e-3, 0.012, 0.012))
LEAST_SCATTER = np.array((1.5e-3, 3e-3, 3e-3))
SCATTER_FOOTFALLS = 12
# The slope has changed when a running mean of the soles' tilts, each cut to the first number of deviations and
# given the second as its share, passes the third. Two footfalls far off do that, and one does not.
CLIPPED_DEVIATIONS, CHANGE_SHARE, CHANGE_DEVIATIONS = 3.0, 0.3, 1.5
# In metres: far more than the height itself is uncertain by.
ANY_HEIGHT = 100.0
# A smaller step in height is the legs' own error.
LOWEST_STAIR = 0.013
# Gradients: of any ground, and how one that is not level changes with each footfall.
ANY_SLOPE, SLOPE_WALK = 0.15, 1e-3
# A level floor is level to the first. A gradient under the second cannot be told from the errors of a gait.
LEVEL, LEAST_SLOPE = 2e-4, math.radians(0.4)
# The first floor is taken for level, and the robot for askew, up to this.
MOST_ASKEW = math.radians(3.7)
# A sound robot's mount and soles are true to this. A worn one's change by the second with each footfall.
TRUE_TO_URDF, TILT_WALK = math.radians(0.25), 2e-4
# Legs that bend tilt their soles otherwise in each gait, which passes for a slope. In radians: the tilts' change
# with each footfall, for the wear squared, and the gradient that they can mimic, for the wear.
WALK_PER_WEAR, SLOPE_PER_WEAR = 2.0, 1.0
FEWEST_FOOTFALLS = 3
# A sole lands otherwise in another gait, by about this. So footfalls that change need not be on another slope.
GAIT_TILT, GAIT_TILT_PER_WEAR = math.radians(0.4), 2.0
# A sole that lands askew this often in a row, on a floor that has not changed, has a new tilt of its own.
ASKEW_FOOTFALLS = 3
# Squared Mahalanobis distances that chance exceeds one time in 20, and one in about 3,000 with two and six values.
PLAUSIBLE, IMPLAUSIBLE_SLOPE, IMPLAUSIBLE_TILTS = 6.0, 16.0, 25.0

_BLAMED = [*range(block.TILTS.start, block.TILTS.stop), block.STRIDE.stop - 1]


class Floor:
    def __init__(self, state: State, robot: Robot, tilts_are_known: bool) -> None:
        self._tilt_axes = robot.upright_axes[:, :2]
        self._level = Assumption(block.FLOOR_SLOPE, np.zeros(2), LEVEL)
        self._true_to_urdf = Assumption(block.TILTS, state.values[block.TILTS], TRUE_TO_URDF)
        if not tilts_are_known:
            self._true_to_urdf.impose(state)
        self.hidden_height_variance = 0.0
        """How much less sure the height would be, were the floor not assumed to be level."""
        self.wear = 0.0
        """As `ProcessModel.wear`."""
        self._is_first_floor = True
        # The soles of point feet turn with the shanks.
        self._least_scatter = np.where((False, True, True), block.UNKNOWN * robot.has_point_feet, 0.0) + LEAST_SCATTER
        self._scatter = np.maximum(FIRST_SCATTER, self._least_scatter)
        self._footholds = np.full((2, 3), math.inf)
        self.corrections = np.zeros(3)
        """The sum of those of the position. They are no steps, or one stance would teach again and again."""
        self.begin_anew(state)

    @property
    def hidden_mount_variance(self) -> float:
        """A gait's lasting errors pass for a tilt of the mount, however many footfalls the filter has seen."""
        return 0.0 if self._true_to_urdf.holds else GAIT_TILT**2

    def begin_anew(self, state: State) -> None:
        """What has been assumed of the floor so far stays in the other states."""
        self._level.holds = False
        self.forget_heights(state)
        state.reinitialise(block.FLOOR_SLOPE, ANY_SLOPE)
        self._footfalls, self._change, self._askew = 0, np.zeros(2), [0, 0]
        self._before_change = state.values[_BLAMED]
        self._foot, self._frames = 0, 0
        self._stillest: tuple[float, Motion, Array, Array] | None = None

    def forget_heights(self, state: State) -> None:
        state.reinitialise(block.FLOOR_HEIGHTS, ANY_HEIGHT)

    def loosen(self, state: State, deviation: float) -> None:
        """The legs have been calibrated anew, which may have tilted them by this."""
        if deviation < TILT_WALK:
            return
        self._doubt_urdf(state)
        state.variances[block.TILTS] += deviation**2

    def step(self, state: State, motion: Motion, weights: list[float]) -> bool:
        """Whether the state has been corrected."""
        # At the top of a slow step the other sole is still and trusted too, but is on no floor.
        foot = int(motion.foot_offsets.item(5) < motion.foot_offsets.item(2))
        ended = None
        if foot != self._foot or self._frames == LONGEST_STANCE:
            ended = self._footfall(state) if self._frames >= SHORTEST_STANCE else None
            self._foot, self._frames, self._stillest = foot, 0, None
        elif weights[foot] > PLANTED_WEIGHT:
            self._frames += 1
            unrest = math.hypot(*motion.foot_rotation_steps[foot, 2].tolist()) + 1e-3 * (1.0 - weights[foot])
            if self._stillest is None or unrest < self._stillest[0]:
                self._stillest = unrest, motion, state.position.copy(), self.corrections.copy()
        if ended:
            self._observe(state, ended)
            self._review(state)
            self.hidden_height_variance = self._level.hidden_variance(self._true_to_urdf.without(state), block.HEIGHT)
        return ended is not None

    def _footfall(self, state: State) -> Footfall | None:
        assert self._stillest is not None
        (_, motion, position, corrections), foot = self._stillest, self._foot
        offset = motion.foot_offsets[foot]
        foothold = position - corrections + offset
        if math.dist(foothold, self._footholds[foot]) < SHORTEST_STEP:
            return None
        self._footholds[foot] = foothold
        tilt_axes = motion.rotation.dot(self._tilt_axes)
        return Footfall(foot, offset, state.position - position, motion.foot_rotations[foot], tilt_axes, state)

    def _observe(self, state: State, footfall: Footfall) -> None:
        if not self._level.holds:
            state.variances[block.FLOOR_SLOPE] += SLOPE_WALK**2
        if SLOPE_PER_WEAR * self.wear > LEAST_SLOPE:
            self._doubt_urdf(state)
        if not self._true_to_urdf.holds:
            state.variances[block.TILTS] += TILT_WALK**2
            state.variances[block.SOLE_TILTS] += (WALK_PER_WEAR * self.wear**2) ** 2
        observation = footfall.observe(state, self._scatter)
        variances = innovation_covariance(state, observation).diagonal()
        deviations = np.clip(observation.residual / np.sqrt(variances), -CLIPPED_DEVIATIONS, CLIPPED_DEVIATIONS)
        self._change += CHANGE_SHARE * (deviations[1:].dot(footfall.axes[:2, 1::-1].T * [[1], [-1]]) - self._change)
        if math.hypot(*self._change) < CHANGE_DEVIATIONS / 2.0:
            self._before_change = state.values[_BLAMED]
        if self._askew[footfall.foot] and not self._askew[1 - footfall.foot]:
            self._change[:] = 0.0  # The other sole has found the floor unchanged.
        is_outlier = np.abs(deviations) == CLIPPED_DEVIATIONS
        if math.hypot(*self._change) > CHANGE_DEVIATIONS:
            footfall = footfall._replace(believed=state.copy())
            self._explain_change(state, footfall)
        elif is_outlier[1:].any():
            self._count_askew(state, footfall.foot, observation.residual[1:])
            return  # On its toes, or the first on another slope.
        else:
            if is_outlier[0] and abs(observation.residual[0]) > LOWEST_STAIR:
                state.reinitialise(block.FLOOR_HEIGHTS.start + footfall.foot, ANY_HEIGHT)  # A stair.
                deviations[0] = 1.0
            self._scatter *= 1.0 + 0.5 * (deviations**2 - 1.0) / SCATTER_FOOTFALLS
            np.maximum(self._scatter, self._least_scatter, out=self._scatter)
        update(state, footfall.observe(state, self._scatter))
        self._footfalls += 1
        self._askew[footfall.foot] = 0

    def _count_askew(self, state: State, foot: int, tilts: Array) -> None:
        self._askew[foot] += 1
        if self._askew[foot] >= ASKEW_FOOTFALLS:
            self._doubt_urdf(state)
            first = block.SOLE_TILTS.start + 2 * foot
            state.variances[first : first + 2] += tilts**2

    def _doubt_urdf(self, state: State) -> None:
        """Call it before the tilts' variances are raised: after that, the assumption cannot be taken back."""
        if self._true_to_urdf.holds:
            self._true_to_urdf.retract(state)

    def _explain_change(self, state: State, footfall: Footfall) -> None:
        """Either an assumption was wrong all along, or this is another floor."""

        def distance(of: State) -> float:
            observation = footfall.observe(of, self._scatter)
            return squared_distance(observation.residual[1:], innovation_covariance(of, observation)[1:, 1:])

        self._is_first_floor, bar = False, min(PLAUSIBLE, distance(state) / 4.0)
        for assumption in (self._level, self._true_to_urdf):
            if assumption.holds and distance(assumption.without(state)) < bar:
                assumption.retract(state)
                self._change[:] = 0.0
                return
        # The footfalls that first reached it were still blamed on the robot.
        state.values[_BLAMED] = self._before_change
        if not self._true_to_urdf.holds:
            state.variances[block.SOLE_TILTS] += GAIT_TILT**2 + (GAIT_TILT_PER_WEAR * self.wear) ** 2
        self.begin_anew(state)

    def _review(self, state: State) -> None:
        level, true_to_urdf = self._level, self._true_to_urdf
        if self._footfalls < FEWEST_FOOTFALLS:
            return
        if true_to_urdf.holds and true_to_urdf.conflict(state) > IMPLAUSIBLE_TILTS:
            true_to_urdf.retract(state)
        conflict, slope = level.conflict(state), math.hypot(*level.without(state).values[block.FLOOR_SLOPE])
        least = max(LEAST_SLOPE, SLOPE_PER_WEAR * self.wear)
        if conflict > PLAUSIBLE and self._is_first_floor and true_to_urdf.holds and slope < MOST_ASKEW:
            true_to_urdf.retract(state)
            conflict = level.conflict(state)
        if level.holds and conflict > IMPLAUSIBLE_SLOPE and slope > least:
            level.retract(state)
            self._is_first_floor = False
        elif not level.holds and (conflict < PLAUSIBLE or slope < least / 2.0):
            level.impose(state)
