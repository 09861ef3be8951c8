"""Taking back what dangling feet have taught the filter, in the second before they are known to dangle."""

from collections import deque

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.rotations import levelling

# A copy is kept once in so many frames, and the older of the last two is gone back to.
COPY_FRAMES = 100
# In radians and m/s.
TILT, REPORTED_TILT, SPEED = 0.1, 0.02, 0.5

_SENSOR_ERRORS = slice(block.GYRO_BIAS.start, block.JOINT_LAG + 1)


class Rollback:
    def __init__(self, state: State) -> None:
        self._copies = deque([state.copy()], maxlen=2)
        self._frames = 0

    def step(self, state: State, frame: Frame, is_carried: bool) -> None:
        if not is_carried:
            self._frames += 1
            if self._frames % COPY_FRAMES == 0:
                self._copies.append(state.copy())
        elif self._frames:
            self._frames, sound = 0, self._copies[0]
            self._copies.append(sound)
            state.reinitialise(_SENSOR_ERRORS)
            state.values[_SENSOR_ERRORS] = sound.values[_SENSOR_ERRORS]
            state.covariance[_SENSOR_ERRORS, _SENSOR_ERRORS] = sound.covariance[_SENSOR_ERRORS, _SENSOR_ERRORS]
            state.reinitialise(block.VELOCITY, SPEED)
            state.reinitialise(block.TILT, TILT if frame.orientation is None else REPORTED_TILT)
            if frame.orientation is not None:
                state.rotation = levelling(state.rotation.dot(frame.orientation[2])).dot(state.rotation)
