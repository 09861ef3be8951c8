"""What the `focus` network sees of a recording, and what it is judged on."""

import json
import math

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.focus.late_joints import LONGEST_LAG, LateJoints, Paired
from focus_odometry.estimation.focus.motion import ImuStep, imu_noise, world_steps
from focus_odometry.estimation.focus.network import SUPPORTS
from focus_odometry.estimation.focus.network_inputs import NetworkInputs, Seen
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.lab.simulation.suites import UNSUPPORTED
from focus_odometry.lab.training.examples import Example, TruePath, sensed_truth
from focus_odometry.recordings.episodes.episode import Episode

TILT_ERRORS = (1e-3, 2e-2)
"""In use, the inputs are levelled by the filter, whose tilt wanders by this many radians,"""
WANDER_TIME = 5.0
"""over this many seconds, as does the lag that is left."""
LAG_ERRORS = (0.001, 0.008)
LATE_SHARE = 0.35
"""Of the runs: those whose lag is still to be found, which takes `FINDING_TIMES`."""
FIRST_LAGS = (-0.06, 0.12)
FINDING_TIMES = (2.0, 10.0)
BORNE_SHARE = 0.15
"""The feet support a robot if they have borne this share of its weight within `BORNE_FRAMES`."""
BORNE_FRAMES = 21
FALLEN_LEAN = math.radians(45)


def simulated_example(episode: Episode, robot: Robot, frames: list[Frame], rng: Generator) -> Example:
    lags_left = _wander(len(frames), LAG_ERRORS, rng)[:, 0]
    if rng.random() < LATE_SHARE:
        fading = np.exp(-np.arange(len(frames)) * FRAME_PERIOD / rng.uniform(*FINDING_TIMES))
        lags_left += rng.uniform(*FIRST_LAGS) * fading
    true_lag, longest = json.loads(episode.labels["joint_lag"]), LONGEST_LAG * FRAME_PERIOD
    late_joints, paired = LateJoints(frames[0]), []
    lags: list[float] = []
    for frame, lag in zip(frames[1:], (true_lag - lags_left[1:]).clip(-longest, longest).tolist(), strict=True):
        paired += late_joints.step(frame, lag)
        lags += [true_lag - lag] * (len(paired) - len(lags))
    paired = _with_calibration_noise(episode, robot, paired, rng)

    path = TruePath(sensed_truth(episode), frames[: len(paired) + 1])
    # Every simulated IMU is fixed to its base.
    positions, rotations = path.of_imu([robot.poses(frames[0].joint_positions)] * (len(paired) + 1))
    imu_rotations = (
        rotations @ Rotation.from_rotvec(json.loads(episode.labels.get("imu_mount", "[0, 0, 0]"))).as_matrix()
    )
    tilts = Rotation.from_rotvec(_wander(len(rotations), TILT_ERRORS, rng) * (1, 1, 0)).as_matrix()
    maker, seen = NetworkInputs(robot, CalibratedLegs(robot, Calibration()), frames[0]), []
    for due, before in zip(paired, tilts @ imu_rotations, strict=False):
        frame = due.frame
        imu = ImuStep(
            before.dot(frame.rotation_delta), *world_steps(before, frame.velocity_delta, frame.position_delta)
        )
        seen.append(maker.step(due, before, imu))
    example = judged_example(robot, paired, seen, positions[1:], rotations[1:], imu_rotations[1:])
    return example | {"lag": np.array(lags[1:], np.float32), "support": _supports(episode, robot, path)[2:]}


def judged_example(
    robot: Robot, paired: list[Paired], seen: list[Seen], positions: Array, rotations: Array, imu_rotations: Array
) -> Example:
    """A row for each frame but the first, by the IMU's true path.

    The legs are judged in the axes that the URDF gives the IMU, `rotations`. In its real ones, an IMU that is askew
    would look like a ramp, and the network would learn to flatten ramps.
    """
    frames, steps = [due.frame for due in paired[1:]], np.diff(positions, axis=0)
    offsets = np.array([each.poses.foot_positions for each in seen]) @ rotations.swapaxes(1, 2)
    soles = rotations[:, None] @ np.array([each.poses.foot_rotations for each in seen])
    deltas = np.array([(frame.velocity_delta, frame.position_delta) for frame in frames])
    velocity_steps, position_steps = (deltas @ imu_rotations[:-1].swapaxes(1, 2)).swapaxes(0, 1)
    # By the IMU, a frame's displacement exceeds the last one's by this much.
    imu_changes = FRAME_PERIOD * (velocity_steps[:-1] - (0, 0, GRAVITY * FRAME_PERIOD)) + np.diff(
        position_steps, axis=0
    )
    example = {
        "level": np.array([each.level[:2, 0] for each in seen[1:]]),
        "foot_errors": steps[:, None] + np.diff(offsets, axis=0),
        "foot_rotation_steps": np.diff(soles, axis=0) * (not robot.has_point_feet),
        "imu_errors": np.vstack([np.zeros(3), imu_changes - np.diff(steps, axis=0)]),
        "imu_noise": np.array([imu_noise(frame)[0] for frame in frames]),
        "joints_seen": np.array([due.longest_joint_gap <= JOINT_GAP for due in paired[1:]]),
    }
    inputs = np.array([each.inputs for each in seen[1:]], np.float16)
    return {"inputs": inputs} | {name: rows.astype(np.float32) for name, rows in example.items()}


def _wander(count: int, sizes: tuple[float, float], rng: Generator) -> Array:
    """Count x 3, half of it steady."""
    keep = math.exp(-FRAME_PERIOD / WANDER_TIME)
    wander = lfilter([math.sqrt(1.0 - keep**2)], [1.0, -keep], rng.normal(size=(count, 3)), axis=0)
    return np.asarray((wander + rng.normal(size=3)) * math.sqrt(0.5) * math.exp(rng.uniform(*np.log(sizes))))


def _with_calibration_noise(episode: Episode, robot: Robot, paired: list[Paired], rng: Generator) -> list[Paired]:
    """A calibration takes the bending out with the efforts, and so puts their noise into the angles."""
    if "compensated_compliance" not in episode.labels or rng.random() < 0.5:
        return paired
    columns = [episode.joint_names.index(name) for name in robot.joint_names]
    sizes = np.array(json.loads(episode.labels["compensated_compliance"]))[columns]
    noises = sizes * rng.normal(0.0, json.loads(episode.labels["effort_noise"]) / 2, (len(paired), len(columns)))
    return [
        due._replace(joint_positions=due.joint_positions + noise) for due, noise in zip(paired, noises, strict=True)
    ]


def _supports(episode: Episode, robot: Robot, path: TruePath) -> Array:
    """Each frame's place in `SUPPORTS`."""
    motion, load = episode.labels["motion"], path.sample(episode.truth.contact_forces).sum(axis=1)
    borne = maximum_filter1d(load, BORNE_FRAMES, origin=BORNE_FRAMES // 2) > BORNE_SHARE * robot.mass * GRAVITY
    supports = np.full(len(load), SUPPORTS.index(Support.SEATED if motion == "seated" else Support.FEET), np.int8)
    if motion in ("fallen", "lying"):
        ups = path.turned(np.tile((0.0, 0.0, 1.0), (len(load), 1)))
        supports[ups[:, 2] < math.cos(FALLEN_LEAN)] = SUPPORTS.index(Support.FALLEN)
    elif motion in UNSUPPORTED and motion != "seated":
        supports[~borne] = SUPPORTS.index(Support.CARRIED)
    return supports
