"""The makers' messages, held to the bag library's writer."""

import numpy as np
import pytest
from maker_messages import DECLARATIONS, Encoder, declared_types, header

from focus_odometry.estimation.adapters.reader import UNDECODABLE, UNUSABLE, TopicReader
from focus_odometry.estimation.adapters.registry import ADAPTERS
from focus_odometry.estimation.samples import ImuSample, JointSample

STAMP_NS = 1_700_000_000_123_456_789
IMU = ImuSample(STAMP_NS, (0.5, -1.5, 9.75), (0.125, 0.25, -0.375), (0.1, -0.3, 0.3, 0.9))
NAMES = ("hip", "knee_pitch", "ankle", "toe_1")
JOINTS = JointSample(STAMP_NS, NAMES, *map(tuple, np.arange(1.0, 13.0).reshape(3, 4).tolist()))
LOW_STATES = ["unitree_hg/msg/LowState", "unitree_go/msg/LowState", "booster_interface/msg/LowState"]
X2, NAMELESS = "aimdk_msgs/msg/JointStateArray", "interface_protocol/msg/JointState"


@pytest.fixture(scope="module", params=["little-endian", "big-endian"])
def encoder(request):
    return Encoder(little_endian=request.param == "little-endian")


def joint_array(encoder, type_name, names=NAMES, frame_id=""):
    keys = ("name", "position", "velocity", "effort")
    joints = [dict(zip(keys, each, strict=True)) for each in zip(names, *JOINTS[2:], strict=True)]
    return encoder.encode(type_name, header=header(STAMP_NS, frame_id), joints=joints, state=0)


def nameless(encoder):
    _, _, positions, velocities, efforts = JOINTS
    return encoder.encode(NAMELESS, header=header(STAMP_NS), position=positions, velocity=velocities, torque=efforts)


def reader_of(type_name, joint_names=()):
    return TopicReader("/state", ADAPTERS[type_name], joint_names, imu=True, joints=True)


@pytest.mark.parametrize("type_name", LOW_STATES)
def test_a_low_state_gives_the_imu_and_the_motors(encoder, type_name):
    imu, joints, counter = ADAPTERS[type_name].decode(encoder.low_state(type_name, IMU, JOINTS, tick=2**32 - 5))
    assert imu[1:3] == IMU[1:3]
    assert imu.orientation_xyzw == pytest.approx(IMU.orientation_xyzw, abs=1e-6)
    assert [values[:4] for values in joints[2:]] == list(JOINTS[2:])
    assert counter == (None if "booster" in type_name else 2**32 - 5)


def test_ankles_in_the_linkage_s_mode_are_refused_by_name(encoder):
    reader = reader_of(LOW_STATES[0], NAMES)
    assert reader.read(encoder.low_state(LOW_STATES[0], IMU, JOINTS, mode_pr=1), 0) == []
    assert "mode_pr 1" in reader.refusals[UNUSABLE] and "ankle" in reader.refusals[UNUSABLE]


def test_engineai_s_imu(encoder):
    type_name = "interface_protocol/msg/ImuInfo"
    parts = zip(("linear_acceleration", "angular_velocity", "quaternion"), IMU[1:], strict=True)
    fields = {name: dict(zip("xyzw", values, strict=False)) for name, values in parts}
    for length in range(9):
        data = encoder.encode(type_name, header=header(STAMP_NS, "x" * length), **fields)
        assert reader_of(type_name).read(data, 5) == [(IMU, 5)]


@pytest.mark.parametrize("type_name", ["joint_msgs/msg/JointState", X2])
def test_agibot_s_arrays_follow_their_names(encoder, type_name):
    for names in (NAMES, NAMES[::-1], tuple(name.upper() for name in NAMES), NAMES):
        for length in range(9):
            data = joint_array(encoder, type_name, names, "x" * length)
            assert reader_of(type_name).read(data, 5) == [(JOINTS._replace(names=names), 5)]


@pytest.mark.parametrize("state", ["uint8 state; ", ""])
@pytest.mark.parametrize("ending", ["uint16 error_code", "uint8[3] temperatures"])
@pytest.mark.parametrize("names", [NAMES, [""] * 4])
def test_each_release_of_the_x2_s_message(state, ending, names):
    changed = {
        name: text.replace("uint8 state; ", state).replace("uint16 error_code", ending)
        for name, text in DECLARATIONS.items()
    }
    data = joint_array(Encoder(declared_types("aimdk_msgs", changed)), X2, names)
    ((sample, _),) = reader_of(X2, NAMES).read(data, 5)
    assert sample == JOINTS


@pytest.mark.parametrize(
    "change", [("uint16 error_code", "float64[2] more"), ("velocity; float64 effort", "effort; float64 velocity")]
)
def test_a_definition_overrules_the_layout_that_is_assumed(change):
    changed = Encoder(
        declared_types("aimdk_msgs", {name: text.replace(*change) for name, text in DECLARATIONS.items()})
    )
    reader = TopicReader("/state", ADAPTERS[X2], (), False, True, lambda data: changed.store.deserialize_cdr(data, X2))
    data = joint_array(changed, X2)
    assert [reader.read(each, 5) for each in (data, data[:50], data)] == [[(JOINTS, 5)], [], [(JOINTS, 5)]]


@pytest.mark.parametrize(
    ("joint_names", "positions"),
    [(("a", "b", "c", "d"), [1, 2, 3, 4]), (("a", "b"), [1, 2]), (("...", "a", "b"), [3, 4])],
)
def test_joint_names_go_by_index(encoder, joint_names, positions):
    ((sample, _),) = reader_of(NAMELESS, joint_names).read(nameless(encoder), 5)
    assert list(sample.names) == [name for name in joint_names if name != "..."]
    assert list(sample.positions) == positions and list(sample.efforts) == [value + 8 for value in positions]


@pytest.mark.parametrize(("joint_names", "cause"), [((), "without names"), (tuple("abcde"), "has 4 joints")])
def test_joint_names_that_do_not_fit_are_named(encoder, joint_names, cause):
    reader = reader_of(NAMELESS, joint_names)
    assert reader.read(nameless(encoder), 5) == []
    assert cause in reader.refusals[UNUSABLE] and "joint_names" in reader.refusals[UNUSABLE]


def test_a_cut_or_longer_message_is_dropped_and_counted(encoder):
    messages = {name: encoder.low_state(name, IMU, JOINTS) for name in LOW_STATES}
    messages |= {name: joint_array(encoder, name) for name in ("joint_msgs/msg/JointState", X2)}
    for type_name, data in (messages | {NAMELESS: nameless(encoder)}).items():
        reader = reader_of(type_name, NAMES)
        wrong = [*(data[:length] for length in range(len(data))), data + bytes(8)]
        assert not any(reader.read(each, 0) for each in wrong)
        assert reader.dropped == {UNDECODABLE: len(wrong)}, type_name


def test_damaged_bytes_never_raise(encoder):
    random = np.random.default_rng(0)
    messages = [encoder.low_state(LOW_STATES[2], IMU, JOINTS), joint_array(encoder, X2), nameless(encoder)]
    for type_name in ADAPTERS:
        reader = reader_of(type_name, NAMES)
        for count in range(300):
            data = np.frombuffer(messages[count % 3], np.uint8).copy()
            data[random.integers(0, 60, 3)] = random.choice([0, 127, 255], 3)
            assert isinstance(reader.read(data.tobytes(), count * 2_000_000), list)


def test_an_object_gives_what_its_bytes_do(encoder):
    messages = {name: encoder.low_state(name, IMU, JOINTS) for name in LOW_STATES}
    messages |= {X2: joint_array(encoder, X2), NAMELESS: nameless(encoder)}
    messages["interface_protocol/msg/ImuInfo"] = encoder.encode("interface_protocol/msg/ImuInfo")
    for type_name, data in messages.items():
        adapter, message = ADAPTERS[type_name], encoder.store.deserialize_cdr(data, type_name)
        assert (
            next(each for each in ADAPTERS.values() if all(hasattr(message, x) for x in each.marks)).convert
            is adapter.convert
        )
        for ours, theirs in zip(adapter.convert(message), adapter.decode(data), strict=True):
            np.testing.assert_equal(ours, theirs)


def test_a_short_message_lacks_the_optional_slots(encoder):
    for names, expected in (("a b? c d", "abcd"), ("... a b? c d e", "acde")):
        ((sample, _),) = reader_of(NAMELESS, names.split()).read(nameless(encoder), 5)
        assert dict(zip(sample.names, sample.positions, strict=True)) == dict(zip(expected, [1, 2, 3, 4], strict=True))
