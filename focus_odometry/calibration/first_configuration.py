"""A new robot's parameters, from its URDF and perhaps a bag."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from focus_odometry.calibration.diagnosis import LEGS_HARDLY_MOVE, diagnose
from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.cdr import DECODING_ERRORS, Cursor
from focus_odometry.estimation.adapters.reader import TopicReader
from focus_odometry.estimation.adapters.registry import ADAPTERS, IMU_TYPES, JOINT_TYPES, describe_types
from focus_odometry.estimation.kinematics.discovery import IMU_WORDS, find_base, find_feet, find_imus, leg_ends, words
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.kinematics.urdf import Link, Urdf
from focus_odometry.estimation.samples import JointSample
from focus_odometry.parameters import NO_JOINT, OPTIONAL_JOINT, OTHER_JOINTS, Parameters, Value
from focus_odometry.parameters_file import read_parameter_file, shipped_configs
from focus_odometry.recordings.bags.bag import Bag

FEET = ("left_foot_frame", "right_foot_frame")
USUAL_TOPICS = {"imu_topic": "/imu/data", "joint_states_topic": "/joint_states"}
FIRST_MESSAGES = 50
GIVEN = "given"

Ask = Callable[[str, str, Sequence[str]], str]
"""From a parameter's name, the question and the choices, if there are any, to the answer."""


@dataclass
class Draft:
    """The parameters so far, and why each was chosen. What the user gave is never changed."""

    parameters: Parameters
    reasons: dict[str, str]
    ask: Ask
    warnings: list[str] = field(default_factory=list)

    def choose(self, name: str, value: Value, reason: str) -> None:
        if name not in self.reasons:
            self.parameters, self.reasons[name] = self.parameters.updated({name: value}), reason

    def choose_among(self, name: str, choices: Sequence[str], question: str, reason: str) -> None:
        """`reason` is for a single choice."""
        if len(choices) == 1:
            self.choose(name, choices[0], reason)
        elif name not in self.reasons:
            self.choose(name, self.ask(name, question, choices), "your answer")


def configure(draft: Draft, bag: Bag | None) -> Robot:
    """Fills in `draft`, whose parameters name the URDF. Raises FocusError if the result would not work."""
    text = draft.parameters.read_urdf()
    urdf = Urdf(text, draft.parameters.urdf_folder())
    if not draft.reasons.keys() >= set(FEET):
        for name, link in zip(FEET, find_feet(urdf), strict=True):
            draft.choose(name, link, "the end of that leg")
    left, right = (urdf.link(getattr(draft.parameters, name), name) for name in FEET)
    if len(leg_ends(urdf)) > 2:
        draft.warnings.append(
            f"The robot has more than two legs. Only two legs will be used, those of '{left.name}' and '{right.name}', "
            "so the odometry is worse whenever neither is on the ground."
        )
    draft.choose("base_frame", find_base(urdf, (left, right)), "the robot's root")
    known = _shipped_configuration(urdf, (left, right))
    if bag:
        _choose_topics(draft, bag, urdf, (left, right), known)
    else:
        _assume_topics(draft, known)
    _choose_imu(draft, urdf, find_imus(urdf, (left, right)), bag, known)

    robot = Robot.from_parameters(draft.parameters, text)
    for side, sole in zip(("left", "right"), robot.soles, strict=True):
        if sole.needs_a_mesh:
            draft.choose(f"{side}_sole_origin", sole.origin(), "measured on the mesh, which is not needed again")
    draft.warnings += robot.warnings
    if bag:
        _choose_settings(draft, bag)
    return robot


def _shipped_configuration(urdf: Urdf, feet: tuple[Link, Link]) -> tuple[str, Parameters] | None:
    """Of those that have this URDF's frames and its leg joints, the one whose other joints fit best."""
    leg_joints = {urdf.joint_names[joint] for joint in urdf.path(feet[0].body, feet[1].body)}
    fitting = []
    for name, path in shipped_configs().items():
        known = Parameters().updated(read_parameter_file(path))
        joints = {name.removesuffix(OPTIONAL_JOINT) for name in known.joint_names} - {NO_JOINT, OTHER_JOINTS}
        frames = [urdf.links.get(getattr(known, each)) for each in (*FEET, "base_frame", "imu_frame")]
        bodies = tuple(link.body for link in frames if link)
        has_joints = not joints or leg_joints <= joints
        if all(frames) and bodies[:2] == (feet[0].body, feet[1].body) and has_joints:
            fitting.append((len(joints.symmetric_difference(urdf.joint_names)), name, known))
    return min(fitting, key=lambda each: each[0])[1:] if fitting else None


def _assume_topics(draft: Draft, known: tuple[str, Parameters] | None) -> None:
    if known:
        for name in (*USUAL_TOPICS, "joint_names", "republish_rate"):
            if getattr(known[1], name):
                draft.choose(name, getattr(known[1], name), f"as in {known[0]}")
    if guessed := [name for name in USUAL_TOPICS if name not in draft.reasons]:
        draft.warnings.append(
            f"Without a bag, {' and '.join(guessed)} could only be guessed. Set them to your robot's."
        )
    for name, topic in USUAL_TOPICS.items():
        draft.choose(name, topic, "a guess")


def _choose_topics(
    draft: Draft, bag: Bag, urdf: Urdf, feet: tuple[Link, Link], known: tuple[str, Parameters] | None
) -> None:
    leg_joints = {urdf.joint_names[joint] for joint in urdf.path(feet[0].body, feet[1].body)}
    for name, types, part in (("imu_topic", IMU_TYPES, "IMU"), ("joint_states_topic", JOINT_TYPES, "leg joints")):
        topics = bag.topics_of(types)
        if not topics:
            raise FocusError(f"The bag has no {describe_types(types)}. Record the {part}, or leave out the bag.")
        if types == JOINT_TYPES:
            names = {topic: _joint_names(bag, topic) for topic in topics}
            topics = [topic for topic in topics if not names[topic] or leg_joints & names[topic]] or topics
        elif "imu_frame" in draft.reasons:
            topics = [topic for topic in topics if _frame_id(bag, topic) == draft.parameters.imu_frame] or topics
        if known and getattr(known[1], name) in topics:
            topics = [getattr(known[1], name)]
        draft.choose_among(name, topics, f"Which topic has the {part}?", "in the bag")
    topic = bag.find_topic(draft.parameters.joint_states_topic, JOINT_TYPES, "joint_states_topic")
    if not _joint_names(bag, topic):
        if known and known[1].joint_names:
            for name in ("joint_names", "republish_rate"):
                draft.choose(name, getattr(known[1], name), f"as in {known[0]}")
        question = f"'{topic}' has no joint names. Which of the URDF's joints does it have, in its order?"
        draft.choose_among("joint_names", (), question, "")


def _choose_imu(
    draft: Draft, urdf: Urdf, imus: list[str], bag: Bag | None, known: tuple[str, Parameters] | None
) -> None:
    topic = bag.find_topic(draft.parameters.imu_topic, IMU_TYPES, "imu_topic") if bag else draft.parameters.imu_topic
    frame_id = _frame_id(bag, topic) if bag else ""
    if frame_id in imus:
        draft.choose("imu_frame", frame_id, "the messages' frame_id")
    if known and (topic.endswith(known[1].imu_topic) or len(imus) < 2) and "imu_frame" not in draft.reasons:
        draft.choose("imu_frame", known[1].imu_frame, f"as in {known[0]}")
        if known[1].imu_origin:
            draft.choose("imu_origin", known[1].imu_origin, f"as in {known[0]}")
    if frame_id in urdf.links:
        # Some drivers give the base's name, wherever the IMU is.
        imus = [*imus, frame_id]
    elif len(named := [imu for imu in imus if (words(imu) - IMU_WORDS) & words(topic)]) == 1:
        draft.choose("imu_frame", named[0], "the URDF's IMU link" if len(imus) == 1 else "named like its topic")
    if imus:
        reason = "the messages' frame_id" if frame_id in imus else "the URDF's IMU link"
        draft.choose_among("imu_frame", imus, f"Which link is the IMU of '{topic}'?", reason)
    is_placed = "imu_origin" in draft.reasons or draft.reasons.get("imu_frame") == GIVEN
    draft.choose("imu_frame", draft.parameters.base_frame, "the URDF has no IMU link")
    if draft.parameters.imu_frame == draft.parameters.base_frame and not is_placed and not known:
        draft.warnings.append(
            f"The IMU has no link of its own, so it is taken to be at the origin of '{draft.parameters.base_frame}', "
            "with its axes. If it is elsewhere, set imu_frame to the link that carries it, and imu_origin to its "
            "'x y z roll pitch yaw' there. The maker's manual gives that, or the IMU's site in an MJCF."
        )


def _choose_settings(draft: Draft, bag: Bag) -> None:
    diagnosis = diagnose(bag, draft.parameters)
    if diagnosis.trial is None or diagnosis.trial.refusal or draft.reasons.keys() & diagnosis.settings.keys():
        raise FocusError(f"The bag is refused with these parameters, so nothing was written. {diagnosis.refusals[-1]}")
    for name, value in diagnosis.settings.items():
        draft.choose(name, value, "the bag is refused without it")
    draft.warnings += [*bag.warnings, *diagnosis.trial.warnings]
    if not diagnosis.trial.shows_walking():
        draft.warnings.append(LEGS_HARDLY_MOVE)


def _frame_id(bag: Bag, topic: str) -> str:
    """That of the first message, without a namespace; empty if it has none."""
    if ADAPTERS[bag.topics[topic]].has_stamps:
        for _, _, data in itertools.islice(bag.raw_messages([topic]), FIRST_MESSAGES):
            with contextlib.suppress(*DECODING_ERRORS):
                return Cursor(data).header()[1].rpartition("/")[2]
    return ""


def _joint_names(bag: Bag, topic: str) -> set[str]:
    """Those in the first messages. A robot's parts may take turns on one topic."""
    reader = TopicReader(topic, ADAPTERS[bag.topics[topic]], (), imu=False, joints=True)
    messages = itertools.islice(bag.raw_messages([topic]), FIRST_MESSAGES)
    samples = [sample for _, _, data in messages for sample, _ in reader.read(data, 0)]
    return {name for sample in samples if isinstance(sample, JointSample) for name in sample.names if name}
