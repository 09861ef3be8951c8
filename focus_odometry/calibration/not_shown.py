"""What the recordings could not show, and which motion would."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.calibration.fit import Fit
from focus_odometry.estimation.calibration_text import HIDDEN_GYRO_SCALE_ERROR, give_under_load, uncertainty
from focus_odometry.evaluation.metrics.alignment import heading_changes

# A give is unknown if its uncertainty exceeds this share of the usual joint's give; a zero, if it exceeds this angle.
UNKNOWN_GIVE_SHARE, UNKNOWN_ZERO = 1 / 3, math.radians(1.0)
# Turns of these sizes tell the IMU's tilt from the floor's, and the gyro's scale from its bias.
TURN_FOR_TILT, TURN_FOR_GYRO = math.radians(135), math.radians(360)
# In metres.
UNKNOWN_MARKER_OFFSET = 0.05


def not_shown(fit: Fit, joint_names: Sequence[str]) -> Iterator[str]:
    yield from _of_joints(fit, np.array(joint_names))
    turn = max(float(np.ptp(heading_changes(run.path))) for run in fit.runs)
    turned = f"the robot turned through only {math.degrees(turn):.0f}°"
    if turn < TURN_FOR_TILT:
        yield f"The IMU's tilt, apart from a slope of the floor: {turned}. Walk there and back."
    gyro_sigma = uncertainty(fit.calibration, "gyro_scale_error")
    if turn < TURN_FOR_GYRO:
        yield f"The gyro's scale: {turned}. Walk two circles to the left, then two to the right."
    elif gyro_sigma is None or gyro_sigma[0] >= HIDDEN_GYRO_SCALE_ERROR:
        yield (
            "The gyro's scale, if the heading that the IMU reports comes from the same gyro. Turn ten times on the "
            "spot, back to a mark: each 36° by which the heading is then off is 1 % (see docs/calibration.md)."
        )
    if not any(run.drift for run in fit.runs):
        yield "The drift of the joints' clock. Walk for a minute or more in one recording."
    if fit.scale is None:
        sigma = 100 * fit.calibration.sigmas["stride_errors"][0]
        yield (
            f"The strides' scale, to better than {sigma:.1f} %. Start and stop briskly, every few metres. "
            "Or give --reference, or walk 10 m or more straight ahead and give --distance."
        )
    for found in fit.references:
        sigmas = np.zeros(3) if found.marker_sigmas is None else found.marker_sigmas
        if axes := ", ".join(np.array(list("xyz"))[sigmas > UNKNOWN_MARKER_OFFSET]):
            yield f"The markers' offset in {axes} in '{found.name}'. Turn both ways and bow, or measure it."


def _of_joints(fit: Fit, names: Array) -> Iterator[str]:
    calibration = fit.calibration
    if not fit.has_efforts:
        yield "The joints' compliance: the messages have no efforts. Publish them, in any unit that grows with torque."
    elif not calibration.joint_compliance:
        yield "Any compliance: the joints are stiff, or their efforts are too noisy or are not those of the motors."
    else:
        _, give, sigmas = give_under_load(calibration, list(names))
        if sigmas is not None and len(unknown := names[sigmas > UNKNOWN_GIVE_SHARE * np.median(np.abs(give))]):
            yield f"The compliance of {_listed(unknown, names)}: too little load. Sidestep, pivot, and sway on one leg."
    sigmas = uncertainty(calibration, "joint_zeros")
    if calibration.joint_zeros and sigmas is not None and len(unknown := names[sigmas > UNKNOWN_ZERO]):
        yield (
            f"The zeros of {_listed(unknown, names)}. Squat, and sidestep widely. The zero of a leg's first or last "
            "joint acts as a tilt of the IMU or of the sole does, and those make up for it."
        )


def _listed(some: Array, names: Array) -> str:
    return "most joints" if 3 * len(some) > 2 * len(names) else ", ".join(some)
