"""Whether the external poses sway as their link does, or as they would if it were turned or their stamps were late."""

from collections.abc import Callable

import numpy as np

from focus_odometry.arrays import Array

HALF_TURNS = np.array([np.diag(signs) for signs in ((1, -1, -1), (-1, 1, -1), (-1, -1, 1))], dtype=float)
DELAYS_NS = range(200_000_000, 900_000_000, 100_000_000)
# Poses are compared at least this far apart, and only if the link has turned between them, in radians.
STEP_NS = 190_000_000
LEAST_TURN = 0.01
# In radians. A smaller misfit says nothing more.
RESOLUTION = 0.004
# The evidence is a running mean, over so many steps, of the log of the ratio of two squared misfits.
MEMORY = 12.0
PLAIN = 0.8
# The map's up is this far below its horizon, as a sine, if a link that is half a turn off has put it there.
UPSIDE_DOWN = -0.7


class Sway:
    """Each hypothesis gives the map's rotation in `odom`, and the right one keeps that steadiest."""

    def __init__(self) -> None:
        self._last: tuple[int, Array, Array] | None = None
        self._evidence = np.zeros(len(HALF_TURNS) + len(DELAYS_NS))
        self._is_borne_out = False

    def objection(
        self, stamp_ns: int, rotation: Array, link: Array, link_at: Callable[[int], Array | None], name: str
    ) -> tuple[str, str] | None:
        """The cause for which to drop the pose, and what mends it. `link` is the link's rotation in `odom`."""
        if self._last is None or abs(stamp_ns - self._last[0]) >= STEP_NS:
            earlier = [link_at(stamp_ns - delay_ns) for delay_ns in DELAYS_NS]
            links = np.array([link, *link @ HALF_TURNS, *(link if each is None else each for each in earlier)])
            self._weigh(stamp_ns, link, rotation @ links.swapaxes(1, 2))
        best = int(self._evidence.argmax())
        if self._evidence[best] > PLAIN and best >= len(HALF_TURNS):
            return "late stamp", (
                f"By its sway, its stamps are about {DELAYS_NS[best - len(HALF_TURNS)] * 1e-9:.1f} s later than its "
                "poses. Stamp each pose with the time of its measurement, on the IMU's clock."
            )
        cure = "Set pose_frame to a link with the sensor's axes, or correct the URDF."
        if self._evidence[best] > PLAIN:
            return "turned link", f"It is half a turn about {'xyz'[best]} from the link '{name}'. {cure}"
        if rotation[2].dot(link[2]) < UPSIDE_DOWN and not self._is_borne_out:
            return "turned link", (
                f"It puts the robot upside down, as if it were half a turn from the link '{name}'. {cure} "
                "If the map itself is upside down, the first steps will show that."
            )
        return None

    def _weigh(self, stamp_ns: int, link: Array, maps: Array) -> None:
        last, self._last = self._last, (stamp_ns, link, maps)
        # The squared distance of two rotation matrices is about twice their squared angle.
        if last is None or np.square(link - last[1]).sum() < 2.0 * LEAST_TURN**2:
            return
        misfits = np.log(0.5 * np.square(maps - last[2]).sum(axis=(1, 2)) + RESOLUTION**2)
        self._evidence += (misfits[0] - misfits[1:] - self._evidence) / MEMORY
        self._is_borne_out |= bool(self._evidence[:2].max() < -PLAIN / 2)
