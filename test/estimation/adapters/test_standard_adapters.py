"""The quick readers of CDR, held to the bag library's writer."""

import struct

import numpy as np
import pytest

from focus_odometry.estimation.adapters.registry import ADAPTERS
from focus_odometry.estimation.messages import imu_sample, joint_sample
from focus_odometry.estimation.samples import JointSample
from focus_odometry.recordings.bags.writing import STORE, geometry, header

STAMP_NS = 1_700_000_000_123_456_789
# Every alignment of what follows the header.
FRAME_IDS = ["x" * length for length in range(9)]


def imu_from_cdr(data):
    return ADAPTERS["sensor_msgs/msg/Imu"].decode(data)


def joints_from_cdr(data):
    stamp_ns, *arrays = ADAPTERS["sensor_msgs/msg/JointState"].decode(data)
    return JointSample(stamp_ns, *map(list, arrays))


def serialized(message, little_endian):
    return bytes(STORE.serialize_cdr(message, message.__msgtype__, little_endian=little_endian))


def imu_message(frame_id, first_covariance):
    values = np.random.default_rng(0).normal(size=37)
    values[4] = first_covariance
    return STORE.types["sensor_msgs/msg/Imu"](
        header(STAMP_NS, frame_id),
        geometry("Quaternion", *values[:4]),
        values[4:13],
        geometry("Vector3", *values[13:16]),
        values[16:25],
        geometry("Vector3", *values[25:28]),
        values[28:],
    )


def joint_message(frame_id, names, lengths):
    random = np.random.default_rng(0)
    arrays = (random.normal(size=length) for length in lengths)
    return STORE.types["sensor_msgs/msg/JointState"](header(STAMP_NS, frame_id), names, *arrays)


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize("first_covariance", [0.0, -1.0])
def test_an_imu_message_reads_the_same(little_endian, first_covariance):
    for frame_id in FRAME_IDS:
        message = imu_message(frame_id, first_covariance)
        assert imu_from_cdr(serialized(message, little_endian)) == imu_sample(message)


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize("names", [[], ["a", "", "hüfte", "knee"]])
@pytest.mark.parametrize("lengths", [(4, 4, 4), (4, 0, 0), (4, 0, 4), (0, 0, 0), (0, 3, 0), (1, 2, 3)])
def test_a_joint_message_reads_the_same(little_endian, names, lengths):
    for frame_id in FRAME_IDS:
        message = joint_message(frame_id, names, lengths)
        assert joints_from_cdr(serialized(message, little_endian)) == joint_sample(message)


@pytest.mark.parametrize(
    ("read", "message"),
    [(imu_from_cdr, imu_message("imu", 0.0)), (joints_from_cdr, joint_message("", ["hip", "knee"], (2, 2, 2)))],
)
def test_a_cut_message_is_never_read(read, message):
    data = serialized(message, True)
    for length in range(2, len(data)):
        with pytest.raises(struct.error):
            read(data[:length])


@pytest.mark.parametrize("field", ["angular_velocity", "linear_acceleration"])
def test_a_quantity_that_the_driver_marks_as_absent_is_no_number(field):
    message = imu_message("imu", 0.0)
    getattr(message, f"{field}_covariance")[0] = -1.0
    for sample in (imu_from_cdr(serialized(message, True)), imu_sample(message)):
        assert np.isnan(sample.angular_velocity).all() == (field == "angular_velocity")
        assert np.isnan(sample.acceleration).all() == (field == "linear_acceleration")


def test_joint_names_are_not_taken_from_an_earlier_message():
    for names in (["hip", "knee"], ["hip", "keel"], ["hip"], ["hip", "knee", "toe"], []):
        message = joint_message("", names, (2, 2, 2))
        data = serialized(message, True)
        for length in range(2, len(data)):
            joints_from_cdr(serialized(joint_message("", ["other"], (1, 1, 1)), True))
            with pytest.raises(struct.error):
                joints_from_cdr(data[:length])
            assert joints_from_cdr(data) == joint_sample(message)
        assert joints_from_cdr(serialized(joint_message("", names[::-1], (2, 2, 2)), True)).names == names[::-1]
