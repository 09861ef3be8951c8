"""Estimates as a bag with what the node would publish."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.cdr import tf_bytes
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.writing import Serialized, new_bag

MARK = "focus_odometry_replay"
ODOMETRY, TF = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"


@contextmanager
def bag_writer(path: Path, parameters: Parameters) -> Iterator[Callable[[Estimate], None]]:
    encoder = Encoder(parameters)
    odom_topic, map_topic = ("/" + topic.lstrip("~/") for topic in (parameters.odom_topic, parameters.map_odom_topic))
    period_ns = round(1e9 / parameters.output_rate)
    recorded_ns = last_ns = 0

    def write(estimate: Estimate) -> None:
        nonlocal recorded_ns, last_ns
        stamp_ns = estimate.stamp_ns
        # A player sorts by this time, so it goes on rising when the stamps jump back.
        recorded_ns += stamp_ns - last_ns if stamp_ns > last_ns else period_ns
        last_ns = stamp_ns
        write_message(recorded_ns, odom_topic, Serialized(ODOMETRY, encoder.odometry(estimate)))
        if transforms := encoder.transforms(estimate):
            write_message(recorded_ns, "/tf", Serialized(TF, tf_bytes(stamp_ns, transforms)))
        if message := encoder.map_odometry(estimate):
            write_message(recorded_ns, map_topic, Serialized(ODOMETRY, message))

    with new_bag(path, MARK, {"method": parameters.method}) as (_, write_message):
        yield write
