"""Replaying a bag with each refusal's advice taken, until it is accepted or no parameter helps."""

import math
from dataclasses import dataclass, field

from focus_odometry.calibration.survey import Survey
from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.registry import IMU_TYPES, JOINT_TYPES
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.output.map_frame.tracker import NO_POSE
from focus_odometry.estimation.status import Fault, Level, Notice, Status
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput
from focus_odometry.recordings.lapses import lapse_notices
from focus_odometry.recordings.playback import Refusal, play

# More than there are units and conventions to get wrong at once.
MOST_TRIALS = 8
# In radians. In even a slow, short step some joint moves further.
LEAST_WALKING_RANGE = 0.35
LEGS_HARDLY_MOVE = "The legs hardly move, so a wrong axis, unit or clock may not show. Check a walk too."


@dataclass
class Trial:
    """One replay, to its end or its refusal."""

    parameters: Parameters
    robot: Robot
    survey: Survey
    status: Status
    warnings: list[str]
    refusal: Refusal | None

    def shows_walking(self) -> bool:
        widest = max(seen.highest - seen.lowest for seen in self.survey.positions.values())
        return (math.radians(widest) if self.parameters.joint_unit == "deg" else widest) > LEAST_WALKING_RANGE


@dataclass
class Diagnosis:
    refusals: list[str] = field(default_factory=list)
    """In the order in which mending each brought out the next."""
    settings: dict[str, str] = field(default_factory=dict)
    """What the last trial changed."""
    trial: Trial | None = None
    """The last one; None if the topics or the robot are wrong."""


def diagnose(bag: Bag, parameters: Parameters) -> Diagnosis:
    diagnosis = Diagnosis()
    for name, types in (("imu_topic", IMU_TYPES), ("joint_states_topic", JOINT_TYPES)):
        try:
            bag.find_topic(getattr(parameters, name), types, name)
        except FocusError as error:
            diagnosis.refusals.append(str(error))
            if len(fitting := bag.topics_of(types)) == 1:
                diagnosis.settings[name] = fitting[0]
    if len(diagnosis.settings) < len(diagnosis.refusals):
        return diagnosis
    tried = [diagnosis.settings]
    while True:
        try:
            diagnosis.trial = trial = _try(bag, parameters.updated(diagnosis.settings))
        except FocusError as error:
            diagnosis.refusals.append(str(error))
            return diagnosis
        if trial.refusal is None:
            return diagnosis
        diagnosis.refusals.append(str(trial.refusal))
        settings = {**diagnosis.settings, **trial.refusal.fault.advice}
        if settings in tried or len(tried) == MOST_TRIALS:
            return diagnosis
        tried.append(settings)
        diagnosis.settings = settings


def _try(bag: Bag, parameters: Parameters) -> Trial:
    notices: list[Notice] = []
    source = BagInput(bag, parameters)
    odometry = Odometry(parameters, source.urdf, notices.append)
    survey, refusal, first, last = Survey(odometry.robot.joint_names), None, None, None
    try:
        for last in play(survey.watch(source.samples_and_poses(progress="Checking")), odometry):
            first = first or last
        if parameters.pose_topic and last and last.map_from_odom is None:
            text = odometry.events.warnings.get(NO_POSE, "There is no usable external pose.")
            notices = [notice for notice in notices if notice.text != text]
            refusal = Refusal(Fault(NO_POSE, text))
    except Refusal as error:
        refusal = error
    status = odometry.status()
    notices += lapse_notices(status, first.stamp_ns) if first and not refusal else []
    # A refusal that ended has left a gap, which is worth a warning.
    levels = (Level.WARN,) if refusal else (Level.WARN, Level.ERROR)
    warnings = list(dict.fromkeys(notice.text for notice in notices if notice.level in levels))
    return Trial(parameters, odometry.robot, survey, status, warnings, refusal)
