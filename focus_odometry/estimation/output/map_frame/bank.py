"""One filter for each hypothesis of how the external poses are wrong, weighed by its likelihood.

The gait repeats, so a delay fits nearly as well a stride later, and one filter alone would settle on the nearest fit.
"""

from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.output.map_frame.alignment import DELAY, SIZE, Alignments, Fix
from focus_odometry.estimation.output.map_frame.pose_input import LinkFix
from focus_odometry.estimation.output.map_frame.trail import PLACE, TIME, TOTALS, UNSEEN_SPEED, Trail, link_rotations
from focus_odometry.estimation.rotations import about_z, to_rotation_vector, yaw_of

# The first standard deviations of the scale, the heading's rate, the climb and the mount.
START_SIGMAS = (0.04, 1e-3, 0.005, 0.02, 0.02, 0.02)
# Each hypothesis: its prior, the delay and its deviation in s, the lever's deviation in m, and the axis of a half turn.
_DELAYS = [(1.0, 0.0, 0.01)] + [(0.003, tenths / 10, 0.05) for tenths in range(-2, 21)]
HYPOTHESES = np.array(
    [(chance * share, *delay, lever, -1) for chance, *delay in _DELAYS for share, lever in ((1.0, 0.0), (3e-3, 0.3))]
    + [(1e-2, 0.0, 0.05, 0.0, axis) for axis in range(3)]
)
HALF_TURNS = np.array(((1, -1, -1), (-1, 1, -1), (-1, -1, 1), (1, 1, 1)))
# The chance of a map whose z axis points down, and that of all new hypotheses beside one that has been learnt.
UPSIDE_DOWN, CHANGED = 1e-3, 0.02
# The innovation gate: chi-squared with six degrees of freedom, with room for the error of the measured noise.
GATE = 30.0
# A SLAM's errors and the legs' last about this many seconds, so poses that come faster count for less.
ERROR_TIME = 0.25
# The innovations are taken to follow Student's t with so many degrees of freedom, so no one pose decides.
FREEDOM = 10.0
# A filter is dropped once the log of its weight is this far below the best.
PRUNING_MARGIN = 20.0
# The priors of errors are low, so that a sound source is left alone. For the covariance they count so many times.
PRIOR_BOOST = 10.0
# The link's twist is its mean from this long before to this long after, in seconds.
TWIST_SPAN = 0.03


class Bank(NamedTuple):
    filters: Alignments
    log_weights: Array
    """The largest is zero."""
    turned_axes: Array
    """The axis about which the sensor is half a turn from its link, or -1."""

    @staticmethod
    def begin(pose: LinkFix, trail: Trail, earlier: "Bank | None") -> "Bank":
        """Starts all hypotheses on one pose. The best filter of `earlier` is added as one more."""
        chances, delays, delay_sigmas, levers, axes = HYPOTHESES.T
        state, sigmas = np.zeros((2, len(HYPOTHESES), SIZE))
        state[:, DELAY] = delays
        sigmas[:, 6:] = np.column_stack((np.tile(START_SIGMAS, (len(axes), 1)), levers, levers, levers, delay_sigmas))
        covariance = sigmas[:, None] ** 2 * np.eye(SIZE)
        if earlier:
            learnt = earlier.filters.rows([earlier.best]).carried(trail.waypoints[-1])
            state, covariance = np.vstack((state, learnt.state)), np.vstack((covariance, learnt.covariance))
            chances, axes = np.append(CHANGED * chances, 1.0), np.append(axes, earlier.turned_axes[earlier.best])
        at, fix = _view(state[:, DELAY], axes.astype(int), pose, trail)
        log_weights = np.log(chances * np.where(fix.rotation[:, 2, 2] < -0.7, UPSIDE_DOWN, 1.0))
        # A half turn about x leaves a planar pose as it is, so that hypothesis would only compete as a small delay.
        log_weights[(axes == 0) & ~pose.is_measured.all()] -= 2.0 * PRUNING_MARGIN
        filters = Alignments(at, fix.position, fix.rotation, state, covariance).placed(fix)
        return Bank(filters, log_weights - log_weights.max(), axes.astype(int))

    @property
    def best(self) -> int:
        return int(self.log_weights.argmax())

    def best_view(self, pose: LinkFix, trail: Trail) -> tuple[Array, Fix]:
        return _view(self.filters.state[[self.best], DELAY], self.turned_axes[[self.best]], pose, trail)

    def corrected(self, pose: LinkFix, trail: Trail) -> "Bank | None":
        """None if the pose is outside the gate."""
        delays = self.filters.state[:, DELAY]
        at, fix = _view(delays, self.turned_axes, pose, trail)
        filters, distances, log_determinants = self.filters.carried(at).corrected(fix)
        # At the start, a filter may lack the odometry of the last pose's moment. It then fits anything.
        is_informed = (pose.time - pose.step > delays) | (delays == delays.min())
        if (distances - 2.0 * self.log_weights)[is_informed].min() >= GATE:
            return None
        misfits = (FREEDOM + 6.0) * np.log1p(distances / FREEDOM) + log_determinants
        misfits[~is_informed] = misfits[is_informed][self.log_weights[is_informed].argmax()]
        log_weights = self.log_weights - 0.5 * min(pose.step / ERROR_TIME, 1.0) * pose.moving * misfits
        log_weights -= log_weights.max()
        kept = log_weights > -PRUNING_MARGIN
        return Bank(filters.rows(kept), log_weights[kept], self.turned_axes[kept])

    def carried(self, to: Array) -> tuple[Alignments, Array]:
        """The best filter, and the mean squares by which the others differ from it.

        A filter counts by the root of its weight, so that an error stays covered until its hypothesis wins.
        """
        filters = self.filters.carried(to)
        best, published = filters.rows([self.best]), filters.published()
        weights = np.sqrt(np.minimum(PRIOR_BOOST * np.exp(self.log_weights), 1.0)) * (self.turned_axes < 0)
        return best, (weights[:, None] * best.difference(published.rows([self.best]), published) ** 2).max(axis=0)


def _view(delays: Array, turned_axes: Array, pose: LinkFix, trail: Trail) -> tuple[Array, Fix]:
    """For each filter, the waypoint at which it takes the pose to have been measured, and what the pose then says."""
    times, count = pose.time - delays, len(delays)
    before, at, after = trail.at((times + TWIST_SPAN * np.arange(-1, 2)[:, None]).ravel()).reshape(3, count, -1)
    # All filters get the same process noise, or the one with the least would win.
    at[:, TOTALS] = trail.at(np.array([pose.time]))[:, TOTALS]
    turns = [to_rotation_vector(each) for each in link_rotations(after) @ link_rotations(before).swapaxes(1, 2)]
    twist = np.hstack((after[:, PLACE] - before[:, PLACE], turns)) * pose.moving / (2.0 * TWIST_SPAN)
    links = link_rotations(at) * HALF_TURNS[turned_axes][:, None]
    position, rotation = np.tile(pose.position, (count, 1)), pose.rotation @ links.swapaxes(1, 2)
    if not pose.is_measured.all():
        # As from a 2D SLAM. The map is then level, and the height is the odometry's.
        position[:, 2] = at[:, PLACE][:, 2]
        rotation = np.array([about_z(yaw_of(pose.rotation) - yaw_of(link)) for link in links])
    unseen = (UNSEEN_SPEED * (times - at[:, TIME]))[:, None] ** 2 * (times < trail.waypoints[0, TIME])[:, None]
    return at, Fix(position, rotation, twist * pose.is_measured, pose.variances + unseen)
