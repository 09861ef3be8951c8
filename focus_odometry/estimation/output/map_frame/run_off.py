"""Detects a source that drifts slowly. Each of its poses passes the gate, but over seconds it departs from the legs."""

import numpy as np

from focus_odometry.estimation.output.map_frame.alignment import POSE, POSITION, Alignments, Fix
from focus_odometry.estimation.output.map_frame.trail import TIME

# For so many seconds the poses must move as the legs do, by this chi-squared with three degrees of freedom.
PROBE_TIME, GATE = 3.0, 16.0


class RunOffCheck:
    """A probe is a copy of the filter that goes on with the legs alone. It is trusted if the two stay together."""

    def __init__(self, live: Alignments) -> None:
        self.trusted = self._probe = live
        """`trusted` is the filter from before any run-off."""
        self.failures = 0
        """How many probes have failed in a row."""

    def add(self, live: Alignments) -> None:
        """Call it after each pose that is accepted."""
        pose, probe = live.published(), self._probe.carried(live.at).published()
        apart = live.difference(pose, probe)[0, POSITION]
        if apart.dot(np.linalg.solve((probe.covariance + pose.covariance)[0, POSITION, POSITION], apart)) > GATE:
            # The filter may have learnt the run-off as the legs' error, so the next probe takes only its pose.
            self.trusted, self.failures = self.trusted.carried(live.at), self.failures + 1
            variances = pose.covariance[0, POSE, POSE].diagonal()[None]
            self._probe = self.trusted.placed(Fix(pose.position, pose.rotation, np.zeros(6), variances))
        elif live.at[0, TIME] - self._probe.at[0, TIME] >= PROBE_TIME:
            self.trusted, self._probe, self.failures = self._probe, live, 0
