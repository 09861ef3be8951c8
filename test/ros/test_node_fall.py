"""Nav2 needs TF to move the robot at all, so a fall must not stop it."""

import numpy as np
from bench import Driver
from mishaps import knocked_over
from tf2_msgs.msg import TFMessage

from focus_odometry.estimation.messages import stamp_ns


def test_tf_never_stops_during_a_fall(bench):
    node, samples = bench.start_node(), list(knocked_over().samples())
    driver, messages = Driver(bench), bench.record(TFMessage, "/tf")
    driver.walk(samples)
    bench.wait_for(lambda: messages and stamp_ns(messages[-1].transforms[0]) > samples[-1].stamp_ns - 500_000_000)
    stamps_ns = np.array([stamp_ns(message.transforms[0]) for message in messages])
    assert np.diff(stamps_ns[stamps_ns > samples[0].stamp_ns + 2_000_000_000]).max() == 20_000_000
    assert len(stamps_ns) > 400
    assert "no longer refused" not in node.log
