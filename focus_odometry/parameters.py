"""Every setting, typed and validated in one place. The names are also the node's ROS parameters."""

import contextlib
import dataclasses
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from focus_odometry.errors import FocusError, suggest
from focus_odometry.resources import resource_path
from focus_odometry.urdf_file import MOST_URDF_CHARACTERS, expand_xacro

Value = str | bool | float | tuple[str, ...] | tuple[float, ...]

PATH_PARAMETERS = ("urdf", "model", "memory_file")
# ROS's own switch, which a parameter file may hold for the node.
SIM_TIME = "use_sim_time"
# From the naming rules at design.ros2.org/articles/topic_and_service_names.html.
TOPIC_NAME = re.compile(r"(~/|/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
# ROS allows any frame name, but one of ours with a space or a quotation mark is a slip in the file.
OWN_FRAMES = ("odom_frame", "map_frame", "level_map_frame", "base_footprint_frame", "scan_frame", "frame_prefix")
NOT_IN_A_FRAME = re.compile(r"""[\s'"\u2018-\u201f]""")
# In joint_names: a slot that holds none of the URDF's joints, and, in front, any number of such slots.
NO_JOINT, OTHER_JOINTS = "_", "..."
# After a name: a message that is too short for all the names lacks the slots of these.
OPTIONAL_JOINT = "?"
# Wider than the distance between any two clocks that a ROS stamp can hold.
MAX_CLOCK_OFFSET = 5e9
# These have a number for each of calibrated_joints.
JOINT_LISTS = ("joint_zeros", "joint_compliance", "joint_stiffening", "joint_play", "joint_drag")
CALIBRATION_PARAMETERS = frozenset(
    (*JOINT_LISTS, "calibrated_joints", "imu_mount", "sole_tilts", "gyro_scale", "leg_scale", "joint_lag")
) | {"stride_errors", "stride_sigmas", "stride_basis"}
# In radians, about 17 degrees. A part that is further off is not as its URDF says, or was given in degrees.
LARGEST_ANGLE = 0.3
# Most drivers report N m, but some report a current.
PER_EFFORT = "rad per unit of the reported effort"
# In metres: the middle of a voxel in the middle of Nav2's stock grid, which is 0.8 m high in steps of 0.05 m.
SCAN_HEIGHT = 0.425


class Method(Enum):
    """The estimators. `estimation/methods.py` says how each is built."""

    FOCUS = "focus"
    PAPER = "paper"
    TORQUE_THRESHOLD = "torque_threshold"
    LOWEST_FOOT = "lowest_foot"


@dataclass(frozen=True)
class Spec:
    """What a parameter means and may hold. Its type is that of its default."""

    default: Value
    description: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    may_be_empty: bool = False
    is_origin: bool = False
    unit: str = ""
    """Only a list of numbers has one. None may be larger than `largest`, and there are `count` if that is set."""
    largest: float = math.inf
    count: int = 0


def _parameter(default: Value, description: str, **rules: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(default, description, **rules)})


def _choice(description: str, *choices: str) -> Any:
    return _parameter(choices[0], description, choices=choices)


def _origin(description: str) -> Any:
    return _parameter("", description, may_be_empty=True, is_origin=True)


def _numbers(description: str, unit: str = "rad", largest: float = LARGEST_ANGLE, count: int = 0) -> Any:
    return _parameter((), f"{description}, in {unit}.", may_be_empty=True, unit=unit, largest=largest, count=count)


@dataclass(frozen=True)
class Parameters:
    """The defaults are the A3 Ultra's. A wrong value raises FocusError."""

    method: str = _choice("The estimator.", *(method.value for method in Method))
    model: str = _parameter("", "An ONNX file for the method; empty for the shipped one.", may_be_empty=True)

    urdf: str = _parameter(
        "urdf/a3_ultra.urdf", "The robot's URDF file; empty to read robot_description_topic.", may_be_empty=True
    )
    robot_description_topic: str = _parameter("robot_description", "Where the URDF comes from when urdf is empty.")
    base_frame: str = _parameter("pelvis_link", "The URDF link whose pose is estimated.")
    imu_frame: str = _parameter("imu_in_pelvis_Link", "The URDF link in whose axes the IMU reports.")
    left_foot_frame: str = _parameter("left_sole", "The URDF link of the left sole.")
    right_foot_frame: str = _parameter("right_sole", "The URDF link of the right sole.")
    imu_origin: str = _origin("The IMU in imu_frame: x y z [roll pitch yaw], in m and rad; empty if it is that frame.")
    left_sole_origin: str = _origin("The left sole in left_foot_frame, as imu_origin; empty to use the URDF.")
    right_sole_origin: str = _origin("The right sole in right_foot_frame, as imu_origin; empty to use the URDF.")

    imu_topic: str = _parameter("/ros2/body_drive/pelvis_imu/data", "The IMU: sensor_msgs/Imu, or a maker's type.")
    joint_states_topic: str = _parameter(
        "/motion/control/leg_joint_state", "The joints: sensor_msgs/JointState, or a maker's type."
    )
    joint_names: tuple[str, ...] = _parameter(
        (), "For messages without names: the URDF's joints in the message's order.", may_be_empty=True
    )
    joints_at_zero: tuple[str, ...] = _parameter(
        (), "Joints that are taken to be at zero while they are not published; * is a wildcard.", may_be_empty=True
    )

    acceleration_unit: str = _choice("The unit of the IMU's acceleration.", "m/s^2", "g")
    acceleration_includes_gravity: bool = _parameter(
        True, "False if the driver removes gravity. It is then put back with the IMU's orientation."
    )
    acceleration_axes: str = _choice("The acceleration's axes: the IMU's, or its orientation's world.", "imu", "world")
    angular_velocity_unit: str = _choice("The unit of the IMU's angular velocity.", "rad/s", "deg/s")
    imu_axes: str = _choice("The IMU's axes: imu_frame's, or (frd) with y and z reversed.", "urdf", "frd")
    use_orientation: bool = _parameter(True, "False to ignore the orientation that the IMU reports.")
    orientation_convention: str = _choice(
        "The orientation's world: z up (enu), z down (ned), or z down with the sensor's y and z reversed (ned_frd).",
        "enu",
        "ned",
        "ned_frd",
    )
    orientation_order: str = _choice("What the orientation's fields x, y, z and w really hold.", "xyzw", "wxyz")
    joint_unit: str = _choice("The unit of joint angles, and per second of their velocities.", "rad", "deg")
    joint_clock_offset: float = _parameter(
        0.0,
        "Seconds added to the joints' header stamps to bring them to the IMU's clock.",
        limits=(-MAX_CLOCK_OFFSET, MAX_CLOCK_OFFSET),
    )
    stamp_source: str = _choice("Whether a sample's time is its header stamp or its arrival.", "header", "receive")

    imu_mount: tuple[float, ...] = _numbers("The real IMU's roll, pitch and yaw from the URDF's", count=3)
    gyro_scale: float = _parameter(1.0, "The true turn about the vertical over the gyro's.", limits=(0.9, 1.1))
    joint_lag: float = _parameter(
        0.0, "Seconds by which a joint reading is older than an IMU reading of the same stamp.", limits=(-0.12, 0.12)
    )
    leg_scale: float = _parameter(1.0, "The legs' true length over the URDF's.", limits=(0.8, 1.2))
    sole_tilts: tuple[float, ...] = _numbers("The left, then the right sole's roll and pitch on level ground", count=4)
    stride_errors: tuple[float, ...] = _numbers(
        "The strides' errors: forward and sideways as fractions, the same as speeds, and an angle", "SI units", 0.6, 5
    )
    stride_sigmas: tuple[float, ...] = _numbers("The standard deviations of stride_errors", "SI units", 0.6, 5)
    stride_basis: str = _parameter(
        "", "The network and kinematics for which stride_errors were measured.", may_be_empty=True
    )
    calibrated_joints: tuple[str, ...] = _parameter(
        (), "The URDF's joints to which joint_zeros and the other joint lists refer.", may_be_empty=True
    )
    joint_zeros: tuple[float, ...] = _numbers("What each encoder reads with its joint at zero")
    joint_compliance: tuple[float, ...] = _numbers("How far each joint bends under a light load", PER_EFFORT, math.inf)
    joint_stiffening: tuple[float, ...] = _numbers(
        "How much of joint_compliance is gone at peak_effort", PER_EFFORT, math.inf
    )
    joint_play: tuple[float, ...] = _numbers("Each joint's play to either side")
    joint_drag: tuple[float, ...] = _numbers("How far each encoder leads its link in the direction of the motion")
    peak_effort: float = _parameter(0.0, "The largest effort of a walk, in the unit of the efforts.", limits=(0.0, 1e9))
    memory_file: str = _parameter(
        "", "The file for what this one robot learns; empty to keep nothing.", may_be_empty=True
    )

    pose_topic: str = _parameter("", "An external pose, as from a SLAM; empty for none.", may_be_empty=True)
    pose_frame: str = _parameter(
        "", "The link that the external pose is of; empty for the message's own, or base_frame.", may_be_empty=True
    )

    max_expected_error: float = _parameter(
        0.03, "The status warns when the next metre is expected to be off by more metres than this.", limits=(0.0, 1e3)
    )
    output_rate: float = _parameter(50.0, "Poses a second, up to the IMU's rate.", limits=(1.0, 10_000.0))
    odom_topic: str = _parameter("odom", "The nav_msgs/Odometry output.")
    odom_frame: str = _parameter("odom", "The fixed frame of the output.")
    frame_prefix: str = _parameter("", "Put before every published frame name, such as robot1/.", may_be_empty=True)
    publish_tf: bool = _parameter(True, "Whether to publish the transform from odom_frame to base_frame.")
    publish_base_footprint: bool = _parameter(False, "Whether to publish base_footprint_frame (REP-120).")
    base_footprint_frame: str = _parameter("base_footprint", "The level frame on the floor between the feet.")
    footprint_odom_topic: str = _parameter("footprint_odom", "The nav_msgs/Odometry output of base_footprint_frame.")
    scan_frame: str = _parameter(
        "",
        f"A level frame {SCAN_HEIGHT} m above the footprint, for a projected scan; empty for none.",
        may_be_empty=True,
    )
    link_frame: str = _parameter(
        "", "The URDF link whose state goes to ~/link_odom; empty for none.", may_be_empty=True
    )
    republish_rate: float = _parameter(
        0.0, "The rate in Hz at which the joints and a maker's IMU are republished; 0 for never.", limits=(0.0, 1e4)
    )
    republished_joints_topic: str = _parameter("joint_states", "The sensor_msgs/JointState output.")
    republished_imu_topic: str = _parameter("imu/data", "The sensor_msgs/Imu output.")
    map_frame: str = _parameter("map", "The fixed frame of the external pose, as it is published.")
    level_map_frame: str = _parameter(
        "", "A level parent of map_frame, with the floor at zero; empty for none.", may_be_empty=True
    )
    map_odom_topic: str = _parameter("map_odom", "The nav_msgs/Odometry output in map_frame.")
    publish_map_tf: bool = _parameter(True, "Whether to publish map_frame to odom_frame, unless another node does.")

    def __post_init__(self) -> None:
        for name in SPECS:
            object.__setattr__(self, name, _checked(name, getattr(self, name)))
        self._check_joint_lists()
        odom, base, footprint = self.published_frames()
        if odom == base:
            raise FocusError(f"odom_frame and base_frame are both '{odom}'. Give odom_frame its own name.")
        if self.scan_frame and self.published_frame(self.scan_frame) in (odom, base, footprint, self.map_frame):
            raise FocusError(f"scan_frame '{self.scan_frame}' is taken. Give it its own name.")
        if (self.publish_base_footprint or self.scan_frame) and footprint in (odom, base):
            raise FocusError(f"base_footprint_frame '{self.base_footprint_frame}' is taken. Give it its own name.")
        for name in ("imu_topic", "joint_states_topic"):
            if getattr(self, name) == self.odom_topic:
                raise FocusError(f"{name} and odom_topic are both '{self.odom_topic}'. They need a topic each.")
        if self.footprint_odom_topic in (self.odom_topic, self.map_odom_topic, self.pose_topic):
            raise FocusError(f"footprint_odom_topic '{self.footprint_odom_topic}' is taken. Give it its own name.")
        if self.pose_topic:
            if self.map_frame.lstrip("/") in (odom, base, footprint):
                raise FocusError(f"map_frame '{self.map_frame}' is taken. Give it its own name.")
            if self.level_map_frame.lstrip("/") in (odom, base, footprint, self.map_frame.lstrip("/")):
                raise FocusError(f"level_map_frame and another frame are both '{self.level_map_frame}'. Rename one.")
            for first, second in itertools.combinations(("pose_topic", "map_odom_topic", "odom_topic"), 2):
                if (topic := getattr(self, first).lstrip("/")) == getattr(self, second).lstrip("/"):
                    raise FocusError(f"{first} and {second} are both '{topic}'. They need a topic each.")

    def updated(self, values: Mapping[str, object], folder: Path = Path()) -> "Parameters":
        """A copy with `values` set. Relative paths among them are looked for in `folder`, then in the package."""
        changes: dict[str, Any] = {name: _checked(name, value) for name, value in values.items() if name != SIM_TIME}
        for name in PATH_PARAMETERS:
            if changes.get(name):
                changes[name] = str(find_file(changes[name], name, folder, must_exist=name != "memory_file"))
        return dataclasses.replace(self, **changes)

    def read_urdf(self) -> str:
        if not self.urdf:
            raise FocusError("The parameter urdf is empty. Set it to the robot's URDF file.")
        path = self._urdf_path()
        text = read_text(path, MOST_URDF_CHARACTERS)
        return expand_xacro(path) if ".xacro" in path.suffixes else text

    def urdf_folder(self) -> Path | None:
        return locate(self.urdf, Path()).resolve().parent if self.urdf else None

    def model_path(self) -> Path | None:
        return find_file(self.model, "model") if self.model else None

    def files(self) -> list[Path]:
        """Those that the parameters name."""
        memory = Path(self.memory_file) if self.memory_file else None
        return [path for path in (self._urdf_path() if self.urdf else None, self.model_path(), memory) if path]

    def changes(self) -> dict[str, Value]:
        """The parameters that are not at their defaults."""
        return {name: value for name, value in vars(self).items() if value != SPECS[name].default}

    def published_frame(self, name: str) -> str:
        """As TF has it: prefixed, and without a leading slash."""
        prefix = self.frame_prefix.lstrip("/")
        return prefix + name.lstrip("/").removeprefix(prefix)

    def published_frames(self) -> tuple[str, str, str]:
        """The odom, base and footprint frames as TF has them."""
        odom, base, footprint = map(self.published_frame, (self.odom_frame, self.base_frame, self.base_footprint_frame))
        return odom, base, footprint

    def _check_joint_lists(self) -> None:
        for name in JOINT_LISTS:
            if (count := len(getattr(self, name))) not in (0, joints := len(self.calibrated_joints)):
                raise FocusError(f"{name} has {count} numbers and calibrated_joints {joints} names. Give one for each.")
        if len(self.stride_errors) != len(self.stride_sigmas) or min(self.stride_sigmas, default=1.0) <= 0.0:
            raise FocusError("stride_errors and stride_sigmas go together, and each sigma must be above zero.")
        if (self.joint_stiffening or self.joint_play or self.joint_drag) and not self.joint_compliance:
            raise FocusError(
                "joint_stiffening, joint_play and joint_drag need joint_compliance. Give it, if only as zeros."
            )
        if self.joint_compliance and not self.peak_effort:
            raise FocusError("joint_compliance needs peak_effort. Set it to the largest reported effort of a walk.")
        for name in ("joint_compliance", "joint_stiffening"):
            if (bend := max(map(abs, getattr(self, name)), default=0.0) * self.peak_effort) > 2.0 * LARGEST_ANGLE:
                raise FocusError(
                    f"By {name}, a joint bends {math.degrees(bend):.0f} degrees at peak_effort. Is it in {PER_EFFORT}?"
                )

    def _urdf_path(self) -> Path:
        # The default names the shipped file, whatever the working directory holds.
        return resource_path(self.urdf) if self.urdf == SPECS["urdf"].default else find_file(self.urdf, "urdf")


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in dataclasses.fields(Parameters)}


def find_file(name: str, what: str, folder: Path = Path(), must_exist: bool = True) -> Path:
    """The file `name` in `folder`, or else among the shipped files."""
    if is_in_a_package(name):
        raise FocusError(f"The {what} file '{name}' is not looked for in ROS packages. Give its path.")
    path = locate(name, folder)
    if os.path.isdir(path):
        raise FocusError(f"The {what} file '{path}' is a folder. Name the file in it.")
    if must_exist and not os.path.isfile(path):
        raise FocusError(f"The {what} file '{path}' does not exist.")
    return path.absolute()


def is_in_a_package(name: str) -> bool:
    return name.startswith("package://") or "$(" in name


def locate(name: str, folder: Path) -> Path:
    """As `find_file`, but a file that is in neither place is taken to belong in `folder`."""
    path = Path(os.path.expanduser(name.removeprefix("file://")))
    is_shipped = path.parts and not os.path.isfile(folder / path) and os.path.isfile(resource_path(str(path)))
    return resource_path(str(path)) if is_shipped else folder / path


def read_text(path: Path, most_characters: int) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(most_characters + 1)
    except OSError as error:
        raise FocusError(f"Cannot read '{path}': {error.strerror}.") from None
    if "\0" in text:
        raise FocusError(f"'{path}' is not UTF-8 text. Save it as that.")
    if len(text) > most_characters:
        raise FocusError(f"'{path}' has more than {most_characters:,} characters, which is the limit for such a file.")
    return text


def _checked(name: str, value: object) -> Value:
    """`value` as the parameter's type. Text is accepted for every type, since launch files and shells give text."""
    if name not in SPECS:
        raise FocusError(f"There is no parameter '{name}'. {suggest(name, SPECS)}")
    spec = SPECS[name]
    if isinstance(spec.default, bool):
        return checked_switch(name, value)
    if spec.unit:
        return _checked_numbers(name, value, spec)
    if isinstance(spec.default, tuple):
        return _checked_joint_names(name, value)
    if spec.limits:
        return checked_number(name, value, *spec.limits)
    if spec.is_origin:
        return checked_origin(name, value)
    if not isinstance(value, str | Path):
        raise FocusError(f"{name} must be text, not {value!r}.")
    text = str(value).strip()
    if not text and not spec.may_be_empty:
        raise FocusError(f"{name} must not be empty.")
    if spec.choices:
        if text.lower() not in spec.choices:
            choices = ", ".join(spec.choices)
            raise FocusError(f"{name} must be one of {choices}, not '{text}'. {suggest(text, spec.choices)}")
        return text.lower()
    if name.endswith("_topic") and text and not TOPIC_NAME.fullmatch(text):
        raise FocusError(f"{name} '{text}' is not a valid topic name.")
    if name in OWN_FRAMES and (NOT_IN_A_FRAME.search(text) or not (text.strip("/") or spec.may_be_empty)):
        raise FocusError(f"{name} '{text}' is not a frame name. Use one without spaces or quotation marks.")
    return text


def _checked_joint_names(parameter: str, value: object) -> tuple[str, ...]:
    """From a list, or from text such as `a, b` or `[a, b]`."""
    if isinstance(value, str):
        text = value.strip().removeprefix("[").removesuffix("]").strip().removesuffix(",")
        value = text.split(",") if "," in text else text.split()
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise FocusError(f"{parameter} must be a list of names, such as [hip, knee], not {value!r}.")
    names = tuple(each.strip().strip("'\"") or NO_JOINT for each in value)
    if OTHER_JOINTS in names[1:]:
        raise FocusError(f"In joint_names, {OTHER_JOINTS} can only come first. Write {NO_JOINT} for each unused slot.")
    for name, count in Counter(names).items():
        if count > 1 and name != NO_JOINT:
            cure = f"Write {NO_JOINT} for each unused slot." if parameter == "joint_names" else "Name each joint once."
            raise FocusError(f"{parameter} has '{name}' {count} times. {cure}")
    return names


def _checked_numbers(name: str, value: object, spec: Spec) -> tuple[float, ...]:
    text, numbers = _listed_numbers(value)
    if numbers is None:
        raise FocusError(f"{name} must be a list of numbers with decimal points, such as [0.01, -0.02], not {text!r}.")
    if numbers and spec.count and len(numbers) != spec.count:
        raise FocusError(f"{name} must have {spec.count} numbers, not {len(numbers)}. {spec.description}")
    if (widest := max(numbers, key=abs, default=0.0)) and abs(widest) > spec.largest:
        raise FocusError(f"{name} has {widest:g}, and may have up to {spec.largest:g}. Is it in {spec.unit}?")
    return numbers


def _listed_numbers(value: object) -> tuple[str, tuple[float, ...] | None]:
    """A list or a text as plain text, and its numbers if it is nothing but finite ones."""
    text = " ".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)
    # With `0,1 0,2 0,3` the commas are decimal ones, which would make six numbers of three.
    has_decimal_commas = re.search(r"\d,\d", text) and re.search(r"\d\s+[-+\d]", text)
    with contextlib.suppress(ValueError):
        numbers = tuple(map(float, _words(text)))
        if not has_decimal_commas and all(map(math.isfinite, numbers)):
            return text, numbers
    return text, None


def _words(text: str) -> list[str]:
    return text.strip("[]() ").replace(",", " ").replace("\u2212", "-").split()


def checked_switch(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise FocusError(f"{name} must be true or false, not {value!r}.")
    return word in ("true", "yes", "on", "1")


def checked_origin(name: str, value: object) -> str:
    """Three or six numbers, from a list or from text. The result has a space between each two."""
    text, numbers = _listed_numbers(value)
    if numbers is not None and len(numbers) in (0, 3, 6) and all(abs(number) <= math.tau for number in numbers):
        return " ".join(_words(text))
    raise FocusError(
        f"{name} must be 'x y z' or 'x y z roll pitch yaw', in m and rad, with decimal points, not {text!r}."
    )


def checked_number(name: str, value: object, lowest: float, highest: float) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not lowest <= number <= highest:
        raise FocusError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}.")
    return number
