"""Estimates as a bag with what the node would publish."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.output.cdr import tf_bytes
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.estimation.status import Status
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import NODE_NAME
from focus_odometry.recordings.bags.writing import END_OF_STAMPS_NS, STORE, Serialized, WriteMessage, header, new_bag

MARK = "focus_odometry_replay"
TF = "tf2_msgs/msg/TFMessage"


class EstimateBag:
    def __init__(self, write: WriteMessage, parameters: Parameters) -> None:
        self._write, self._encoder = write, Encoder(parameters)
        self._period_ns = round(1e9 / parameters.output_rate)
        self._recorded_ns = self._last_ns = 0

    def add(self, estimate: Estimate) -> None:
        encoder, stamp_ns = self._encoder, estimate.stamp_ns
        if not 0 <= stamp_ns < END_OF_STAMPS_NS:
            raise FocusError("A ROS message cannot hold a stamp before 1970 or after 2038. Write a .tum or .csv file.")
        # A player sorts by this time, so it goes on rising when the stamps jump back.
        self._recorded_ns += stamp_ns - self._last_ns if stamp_ns > self._last_ns else self._period_ns
        self._last_ns = stamp_ns
        for name, type_name, encode in encoder.topics + encoder.extra_topics * encoder.note(estimate):
            if message := encode(estimate):
                self._write(
                    self._recorded_ns, "/" + name.replace("~", NODE_NAME).lstrip("/"), Serialized(type_name, message)
                )
        if transforms := encoder.transforms(estimate):
            self._write(self._recorded_ns, "/tf", Serialized(TF, tf_bytes(stamp_ns, transforms)))

    def add_status(self, status: Status) -> None:
        """At the time of the last estimate, if there has been one."""
        if not self._last_ns:
            return
        pair, entry, array = (
            STORE.types[f"diagnostic_msgs/msg/{name}"] for name in ("KeyValue", "DiagnosticStatus", "DiagnosticArray")
        )
        values = [pair(*item) for item in status.values().items()]
        report = entry(int(status.level), f"{NODE_NAME}: odometry", status.reason, f"/{NODE_NAME}", values)
        self._write(self._recorded_ns, "/diagnostics", array(header(self._last_ns, ""), [report]))


@contextmanager
def bag_writer(path: Path, parameters: Parameters) -> Iterator[EstimateBag]:
    with new_bag(path, MARK, {"method": parameters.method}) as (_, write):
        yield EstimateBag(write, parameters)
