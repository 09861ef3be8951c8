"""A stream of `faults` as a bag, in each of the forms in which bags come."""

import numpy as np
from maker_messages import declared_types
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from focus_odometry.estimation.samples import ImuSample
from focus_odometry.parameters import Parameters

IMU_TOPIC, JOINT_TOPIC = Parameters().imu_topic, Parameters().joint_states_topic
MAKERS_TYPE = "joint_msgs/msg/JointState"


def write_bag(path, stream, storage="mcap", compression=None, makers_type=False, extra=(), timed=()):
    """`storage` is mcap, sqlite3 or ros1. `extra` has a topic, a type and a message's bytes for each further topic.

    `timed` has a time of recording before those three, for the messages of one more topic.
    """
    is_ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    if makers_type:
        store.register(declared_types("joint_msgs"))
    if is_ros1:
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        serialize = store.serialize_cdr
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, kind, data in extra:
            writer.write(writer.add_connection(topic, kind, typestore=store), stream[0][1], data)
        for number, (at, topic, kind, data) in enumerate(timed):
            if not number:
                other = writer.add_connection(topic, kind, typestore=store)
            writer.write(other, at, data)
        imu = writer.add_connection(IMU_TOPIC, "sensor_msgs/msg/Imu", typestore=store)
        joint_type = MAKERS_TYPE if makers_type else "sensor_msgs/msg/JointState"
        joints = writer.add_connection(JOINT_TOPIC, joint_type, typestore=store)
        for sample, at in stream:
            connection = imu if isinstance(sample, ImuSample) else joints
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(sample.stamp_ns, 10**9))
            header = store.types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, "")
            message = store.types[connection.msgtype](header, *_fields(store.types, sample, makers_type))
            writer.write(connection, at, serialize(message, connection.msgtype))
    return path


def _fields(types, sample, makers_type):
    if isinstance(sample, ImuSample):
        vector, unknown = types["geometry_msgs/msg/Vector3"], np.zeros(9)
        orientation = types["geometry_msgs/msg/Quaternion"](*sample.orientation_xyzw or (0.5, 0.5, 0.5, 0.5))
        covariance = unknown if sample.orientation_xyzw else -np.eye(9)[0]
        return orientation, covariance, vector(*sample.angular_velocity), unknown, vector(*sample.acceleration), unknown
    if makers_type:
        return ([types["joint_msgs/msg/State"](name, 0, *values) for name, *values in zip(*sample[1:], strict=True)],)
    return list(sample.names), *(np.array(values, dtype=float) for values in sample[2:])
