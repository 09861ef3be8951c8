"""Samples as the makers' messages. The declarations are ours: they keep the layout, and name only the fields in use."""

from pathlib import Path

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.base import Nodetype
from scipy.spatial.transform import Rotation

UNDERLAY = Path(__file__).parent / "ros/underlay"
VECTOR = "geometry_msgs/Vector3"
# Those that no test sends over DDS. The others are in the underlay. A semicolon ends a line.
DECLARATIONS = {
    "unitree_go/msg/LowState": "uint32[5] a; uint16 b; Imu imu_state; Motor[20] motor_state; uint8[4] c; int32 d; "
    "uint16[26] e; uint32 tick; uint8[41] f; float32 g; int8[2] h; float32[2] i; uint16[4] j; uint32[2] k",
    "unitree_go/msg/Imu": "float32[4] quaternion; float32[3] gyroscope; float32[3] accelerometer; float32[3] a; int8 b",
    "unitree_go/msg/Motor": "uint8 a; float32 q; float32 dq; float32 b; float32 tau_est; float32[3] c; int8 d; "
    "uint32[3] e",
    "interface_protocol/msg/ImuInfo": "std_msgs/Header header; geometry_msgs/Quaternion quaternion; "
    f"{VECTOR} a; {VECTOR} linear_acceleration; {VECTOR} angular_velocity",
    "interface_protocol/msg/JointState": "std_msgs/Header header; float64[] position; float64[] velocity; "
    "float64[] torque",
    "aimdk_msgs/msg/JointStateArray": "std_msgs/Header header; uint32[3] a; uint8 state; Joint[] joints",
    "aimdk_msgs/msg/Joint": "string name; float64 position; float64 velocity; float64 effort; uint16 error_code",
}
# What fills the unused fields, so that a wrong offset shows.
FILLER = 77


def declared_types(package="", declarations=DECLARATIONS):
    texts = {name: text.replace("; ", "\n") for name, text in declarations.items()}
    texts |= {f"{file.parts[-3]}/msg/{file.stem}": file.read_text() for file in UNDERLAY.glob("*/msg/*.msg")}
    chosen = [name for name in texts if name.startswith(package) and not name.startswith("tf2_msgs")]
    return {key: fields for name in chosen for key, fields in get_types_from_msg(texts[name], name).items()}


class Encoder:
    """Writes CDR with the bag library, which shares no code with the adapters."""

    def __init__(self, types=None, little_endian=True):
        self.store = get_typestore(Stores.ROS2_JAZZY)
        self.store.register(types or declared_types())
        self._little_endian = little_endian

    def encode(self, type_name, **fields):
        message = self._message(type_name, fields)
        return bytes(self.store.serialize_cdr(message, type_name, little_endian=self._little_endian))

    def low_state(self, type_name, imu, joints, tick=0, **fields):
        """`joints` has the motors in the message's order."""
        motors = [{"q": q, "dq": dq, "tau_est": tau} for q, dq, tau in zip(*joints[2:], strict=True)]
        if type_name.startswith("booster"):
            rpy = Rotation.from_quat(imu.orientation_xyzw).as_euler("xyz")
            state = {"rpy": rpy, "gyro": imu.angular_velocity, "acc": imu.acceleration}
            motor_states = {"motor_state_parallel": [{}] * len(motors), "motor_state_serial": motors}
            return self.encode(type_name, imu_state=state, **motor_states)
        x, y, z, w = imu.orientation_xyzw
        state = {"quaternion": (w, x, y, z), "gyroscope": imu.angular_velocity, "accelerometer": imu.acceleration}
        return self.encode(
            type_name, **{"imu_state": state, "motor_state": motors, "tick": tick, "mode_pr": 0, **fields}
        )

    def _message(self, type_name, given):
        fields = self.store.fielddefs[type_name][1]
        return self.store.types[type_name](*(self._value(*kind, given.get(name)) for name, kind in fields))

    def _value(self, node, detail, given):
        if node == Nodetype.NAME:
            return self._message(detail, given or {})
        if node == Nodetype.BASE:
            return given if given is not None else "" if detail[0] == "string" else FILLER
        (inner_node, inner), length = detail
        items = [] if given is None else list(given)
        items += [None] * (length - len(items) if node == Nodetype.ARRAY else 0)
        values = [self._value(inner_node, inner, item) for item in items]
        return values if inner_node == Nodetype.NAME else np.array(values, dtype=inner[0])


def header(stamp_ns, frame_id=""):
    return {"stamp": dict(zip(("sec", "nanosec"), divmod(stamp_ns, 10**9), strict=True)), "frame_id": frame_id}


def low_states(encoder, type_name, episode, **fields):
    """An episode whose two streams have the same stamps, as bytes. The counter wraps after two seconds."""
    samples = list(episode.samples())
    ticks = ((episode.imu_stamps_ns - episode.imu_stamps_ns[0]) // 10**6 + 2**32 - 2000) % 2**32
    pairs = zip(samples[::2], samples[1::2], ticks.tolist(), strict=True)
    return [encoder.low_state(type_name, imu, joints, tick, **fields) for imu, joints, tick in pairs]
