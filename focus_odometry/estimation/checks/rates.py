"""Is each stream fast enough?"""

from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.window import Window
from focus_odometry.estimation.frame import MINIMUM_RATE_HZ
from focus_odometry.estimation.status import Fault

LONGEST_PERIOD = 1.02 / MINIMUM_RATE_HZ


class RateCheck(Check):
    def review(self, window: Window) -> Verdict | Fault:
        for name, topic, periods in (
            ("imu", self._parameters.imu_topic, [frame.longest_imu_gap for frame in window.frames]),
            ("joints", self._parameters.joint_states_topic, [frame.longest_joint_gap for frame in window.frames]),
        ):
            # Gaps lengthen some of the periods; a slow stream lengthens nearly all.
            periods.sort()
            if periods[len(periods) // 5] <= LONGEST_PERIOD:
                continue
            if not window.is_full:
                return Verdict.DOUBT
            rate_hz = 1.0 / periods[len(periods) // 2]
            text = f"'{topic}' comes at {rate_hz:.0f} Hz, and the minimum is {MINIMUM_RATE_HZ} Hz."
            if self._events.dropped[f"{name}: repeated"] > len(periods):
                text += " Messages that repeat a reading do not count."
            text += " Raise the rate at which it is measured."
            return Fault("rate", text, lasting=False)
        return Verdict.PASS
