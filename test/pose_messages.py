"""External poses as the bytes of the standard messages, encoded by rosbags."""

import numpy as np

from focus_odometry.estimation.adapters.poses import POSE_READERS
from focus_odometry.recordings.bags.writing import STORE, geometry, header

POSE_TYPES = tuple(POSE_READERS)


def serialized_pose(sample, kind):
    pose = geometry("Pose", geometry("Point", *sample.position), geometry("Quaternion", *sample.orientation_xyzw))
    with_covariance = geometry("PoseWithCovariance", pose, np.zeros(36))
    still = geometry("Twist", *[geometry("Vector3", 0.0, 0.0, 0.0)] * 2)
    fields = {
        "PoseStamped": [pose],
        "PoseWithCovarianceStamped": [with_covariance],
        "Odometry": ["pelvis_link", with_covariance, geometry("TwistWithCovariance", still, np.zeros(36))],
    }[kind.rpartition("/")[2]]
    return bytes(STORE.serialize_cdr(STORE.types[kind](header(sample.stamp_ns, "world"), *fields), kind))
