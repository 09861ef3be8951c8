"""Which motion would show what the recordings have not."""

import math
from collections.abc import Iterator

import numpy as np

from focus_odometry.calibration.fit import Fit
from focus_odometry.estimation.calibration_text import is_determined
from focus_odometry.evaluation.metrics.alignment import heading_changes

TURN_FOR_TILT = math.radians(135)
"""A smaller turn does not tell the IMU's tilt from the floor's."""


def not_shown(fit: Fit) -> Iterator[str]:
    if "joint_zeros" not in fit.found.sigmas:
        yield "The joints' compliance and zeros: publish the efforts, in any unit that grows with torque."
    elif not is_determined(fit.found, "joint_zeros").all():
        yield "The zeros: squat, and sidestep widely. A leg's first and last joints pass for tilts of the IMU and sole."
    if max(np.ptp(heading_changes(run.path)) for run in fit.runs) < TURN_FOR_TILT:
        yield "The IMU's tilt, apart from a slope of the floor: walk there and back."
    if not is_determined(fit.found, "gyro_scale_error").all():
        yield "The gyro's scale: walk two circles to the left, then two to the right. The IMU must report a heading."
    if fit.after is None:
        yield "The legs' length: give --reference, or walk 10 m or more straight ahead and give --distance."
