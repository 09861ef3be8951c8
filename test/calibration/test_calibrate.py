import contextlib
import dataclasses
import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from faults import rewired, stream_of
from sample_bags import write_bag
from scipy.spatial.transform import Rotation
from situations import simulated
from walker import A3, walk
from worn_walker import COMPLIANCE, LAG, worn_walk

from focus_odometry.calibration import fit as fitting
from focus_odometry.calibration.fit import fit_calibration
from focus_odometry.calibration.leg_length import Scale, path_scale
from focus_odometry.calibration.not_shown import not_shown
from focus_odometry.calibration.walks import Runner, Walk
from focus_odometry.cli import calibrate
from focus_odometry.errors import FocusError
from focus_odometry.estimation.calibration_text import describe_calibration
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.lab.simulation.sensors.leg_length import understate_legs
from focus_odometry.parameters import SPECS
from focus_odometry.parameters_file import load_parameters, read_parameter_file
from focus_odometry.recordings.episodes.frames import episode_frames
from focus_odometry.recordings.trajectories.trajectory import Trajectory

KNEE = "left_knee_joint"


def run(*arguments):
    return CliRunner().invoke(calibrate.command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "walk", stream_of(walk(2.0, imu_rate=100)))


def test_calibrate_finds_a_worn_robot_and_its_references_offsets_as_well_as_it_says(tmp_path):
    from focus_odometry.lab.simulation.dataset import Order, simulate_episode

    episode = simulate_episode(Order("worn_a3", "validation", 3, 30.0, leg_scale=1.04))
    bag, urdf = write_bag(tmp_path / "walk", stream_of(episode)), tmp_path / "short.urdf"
    urdf.write_text(episode.robot.urdf)
    truth, markers = episode.truth, (0.2, -0.15, 0.0)
    positions = truth.positions + Rotation.from_quat(truth.orientations_xyzw).apply(markers)
    rows = np.column_stack([truth.stamps_ns * 1e-9 - 3.0, positions, truth.orientations_xyzw])
    np.savetxt(tmp_path / "truth.tum", rows, fmt="%.6f")
    text = run(bag, "--reference", tmp_path / "truth.tum", "-p", f"urdf:={urdf}", "-o", tmp_path / "robot.yaml")

    def assert_told(pattern, true_value, largest_sigma):
        value, sigma = map(float, re.search(pattern + r"([-+]?[\d.]+) ± ([\d.]+)", text).groups())
        assert abs(value - true_value) < 3.0 * sigma <= 3.0 * largest_sigma, pattern

    wear = {name: np.array(json.loads(episode.labels[name])) for name in ("compliance", "effort_gains", "joint_lag")}
    knee = episode.joint_names.index("left_knee_joint")
    assert_told("left_knee_joint: bends ", np.degrees(100 * wear["compliance"] / wear["effort_gains"])[knee], 0.7)
    assert_told("the readings are ", 1e3 * wear["joint_lag"], 6.0)
    assert_told("leg length: ", 4.0, 2.5)
    assert re.search(r"leg length: .* % longer than the URDF says", text)
    assert re.search(r"strides: .* % too short forwards", text)
    assert_told("clock in walk: add ", 3.0, 0.02)
    assert_told("markers in walk: at ", markers[0], 0.05)
    assert_told("markers in walk: at [^,]*, ", markers[1], 0.05)
    before, after = map(float, re.search(r"([\d.]+) % before, and ([\d.]+) % after", text).groups())
    assert after < 0.5 * before
    assert re.match("Worth using: .*strides' length.*compliance", text.splitlines()[-1])
    assert "The legs' length: give" not in text

    assert read_parameter_file(tmp_path / "robot.yaml").keys() == SPECS.keys()
    found = load_parameters(tmp_path / "robot.yaml")
    assert (found.urdf, found.leg_scale) == (str(urdf), pytest.approx(1.04, abs=0.015))


def test_a_worn_robot_gets_its_file_with_no_reference(tmp_path):
    text = run(write_bag(tmp_path / "walk", stream_of(worn_walk(7.0))), "-o", tmp_path / "robot.yaml")
    assert re.match("Worth using: .*lag.*compliance", text.splitlines()[-1])
    found = load_parameters(tmp_path / "robot.yaml")
    assert found.joint_lag == pytest.approx(LAG, abs=0.008)
    assert np.median(found.joint_compliance) == pytest.approx(COMPLIANCE, rel=0.35)


def test_a_sound_robot_has_nothing_to_correct(tmp_path):
    text = run(write_bag(tmp_path / "walk", stream_of(simulated("walking", 12, 4))), "-o", tmp_path / "robot.yaml")
    assert text.splitlines()[-1].startswith("Nothing to correct")
    assert "right to within" in text
    found = load_parameters(tmp_path / "robot.yaml")
    assert (found.joint_zeros, found.joint_compliance, found.leg_scale, found.imu_mount[2]) == ((), (), 1.0, 0.0)


def test_a_wrong_zero_and_a_turned_imu_are_either_found_or_not_determined():
    episode, robot, turn = simulated("walking", 12, 4), A3.build(), Rotation.from_euler("z", 1.5, degrees=True)
    episode = dataclasses.replace(
        episode,
        joint_positions=episode.joint_positions + np.radians(3.0) * (np.array(episode.joint_names) == KNEE),
        imu_accelerations=turn.inv().apply(episode.imu_accelerations),
        imu_angular_velocities=turn.inv().apply(episode.imu_angular_velocities),
        imu_orientations_xyzw=(Rotation.from_quat(episode.imu_orientations_xyzw) * turn).as_quat(),
    )
    fit = fit_calibration(Runner(robot), [Walk("walk", episode_frames(episode, robot))])
    words = describe_calibration(fit.found, robot.joint_names)
    for text, true_degrees in ((words[KNEE].split("zero ")[1], 3.0), (words["IMU mount"].split("yaw ")[1], 1.5)):
        if not text.startswith("not determined"):
            value, sigma = map(float, re.match(r"(\S+) ± ([\d.]+)", text).groups())
            assert abs(value - true_degrees) < 2.0 * sigma
    unfitted = describe_calibration(fit.runs[0].calibration, robot.joint_names)
    assert "yaw not determined" in unfitted["IMU mount"] and "zeros are not determined" in unfitted["joints"]


@pytest.mark.parametrize(("error_after", "is_written"), [(0.012, True), (0.03, False)])
def test_only_a_result_that_is_worse_beyond_the_noise_is_refused(bag, tmp_path, monkeypatch, error_after, is_written):
    monkeypatch.setattr(fitting, "LEAST_WALKING_SECONDS", 0.0)
    scales = {"before": Scale(1.0, 0.002, 0.01), "after": Scale(1.0, 0.002, error_after)}
    monkeypatch.setattr(
        fitting, "fit_calibration", lambda *given: dataclasses.replace(fit_calibration(*given), **scales)
    )
    with contextlib.nullcontext() if is_written else pytest.raises(FocusError, match="clearly worse"):
        run(bag, "-o", tmp_path / "robot.yaml")
    assert (tmp_path / "robot.yaml").exists() == is_written


def test_without_efforts_the_given_compliance_and_length_stay_and_that_is_said():
    robot = A3.build()
    frames = episode_frames(walk(7.0, imu_rate=100), robot)
    frames = [dataclasses.replace(frame, joint_efforts=None, mean_efforts=None) for frame in frames]
    given = Calibration(
        leg_scale_error=0.01, joint_compliance=dict.fromkeys(robot.joint_names, 1e-4), peak_effort=100.0
    )
    fit = fit_calibration(Runner(robot), [Walk("walk", frames)], given)
    assert (fit.calibration.joint_compliance, fit.calibration.leg_scale_error) == (given.joint_compliance, 0.01)
    assert not fit.calibration.joint_zeros
    assert "publish the efforts" in " ".join(not_shown(fit))


def test_a_given_zero_that_the_walk_does_not_show_stays():
    episode = simulated("walking", 12, 4)
    robot, given = episode.robot.build(), Calibration(joint_zeros={"left_ankle_roll_joint": 0.02})
    fit = fit_calibration(Runner(robot), [Walk("walk", episode_frames(episode, robot))], given)
    assert fit.calibration.joint_zeros == given.joint_zeros


def test_the_passes_do_not_count_a_step_twice():
    robot = A3.build()
    runner, one = Runner(robot), Walk("walk", episode_frames(worn_walk(7.0), robot))
    once, fit = runner.run(one, None).calibration, fit_calibration(runner, [one]).found
    for name in ("joint_compliance", "gyro_scale_error"):
        assert np.median(fit.sigmas[name] / once.sigmas[name]) == pytest.approx(1.0, abs=0.15)
    again = fit_calibration(runner, [one], fit).found
    for name in ("joint_compliance", "joint_zeros", "imu_tilt", "stride_errors"):
        assert np.median(again.sigmas[name] / fit.sigmas[name]) == pytest.approx(1.0, abs=0.15), name


def test_a_distance_by_tape_mends_a_urdf_that_is_four_percent_short(tmp_path):
    episode = walk(7.0, curvature=0.01, imu_rate=100)
    (tmp_path / "short.urdf").write_text(understate_legs(A3, 1.04).urdf)
    frames, truth = episode_frames(episode, A3.build()), episode.truth
    first, last = truth.positions[np.searchsorted(truth.stamps_ns, [frames[0].stamp_ns, frames[-1].stamp_ns]), :2]
    arguments = "--distance", np.linalg.norm(last - first), "-p", f"urdf:={tmp_path / 'short.urdf'}"
    text = run(write_bag(tmp_path / "walk", stream_of(episode)), *arguments, "-o", tmp_path / "robot.yaml")
    assert text.splitlines()[-1].startswith("Worth using")
    assert load_parameters(tmp_path / "robot.yaml").leg_scale == pytest.approx(1.04, abs=0.003)


def path_through(points):
    return Trajectory(np.arange(len(points)) * 20_000_000, points, np.tile((0.0, 0.0, 0.0, 1.0), (len(points), 1)))


def test_a_tape_or_a_reference_with_a_jump_gives_the_scale():
    line = np.linspace(0.0, 10.0, 1001)[:, None] * (0.6, 0.8, 0.0)
    by_tape = path_scale([Walk("w", [], distance=10.2)], [path_through(line)])
    assert (by_tape.factor, by_tape.sigma) == pytest.approx((1.02, 0.0025), abs=1e-3)
    jumping = 1.02 * line + (np.arange(1001) > 500)[:, None] * (0.5, 0.0, 0.0)
    assert path_scale([Walk("w", [], path_through(jumping))], [path_through(line)]).factor == pytest.approx(1.02)
    assert path_scale([Walk("w", [], path_through(0.01 * line))], [path_through(0.01 * line)]) is None
    with pytest.raises(FocusError, match=r"3\.28 times as far .* in metres"):
        path_scale([Walk("w", [], distance=32.8)], [path_through(line)])
    with pytest.raises(FocusError, match="Measure a straight walk"):
        path_scale([Walk("w", [], distance=0.1)], [path_through(np.vstack([line, line[::-1]]))])


@pytest.mark.parametrize(
    ("episode", "fault", "message"),
    [
        (walk(6.0, imu_rate=200), rewired(reversals=["left_hip_pitch_joint"]), "left_hip_pitch_joint"),
        (walk(4.0, imu_rate=200, start_at=99.0), rewired(), "Record two minutes of walking"),
    ],
)
def test_a_wiring_fault_or_a_standing_robot_is_named_and_nothing_is_written(tmp_path, episode, fault, message):
    bag = write_bag(tmp_path / "walk", fault(stream_of(episode)))
    (tmp_path / "robot.yaml").write_text("earlier")
    with pytest.raises(FocusError, match=message):
        run(bag, "-o", tmp_path / "robot.yaml", "--force")
    assert (tmp_path / "robot.yaml").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["robot.yaml", "walk"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o own.yaml", "exists"),
        ("-o own.yaml --config own.yaml --force", "would overwrite"),
        ("-o BAG/metadata.yaml --force", "would overwrite"),
        ("-o new.tum", "must end in .yaml"),
        ("BAG -o new.yaml", "named twice"),
        ("-o new.yaml --distance 10 --distance 12", "1 bags and 2 distances"),
        ("-o new.yaml --distance 10,5", "must be a number"),
        ("-o new.yaml --reference-up y", "Add --reference"),
        ("-o new.yaml -p method:=paper", "Only the method focus"),
    ],
)
def test_slips_on_the_command_line(bag, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.yaml").write_text("method: focus\n")
    with pytest.raises(FocusError, match=message):
        run(bag, *(word.replace("BAG", str(bag)) for word in arguments.split()))
    assert [path.name for path in tmp_path.iterdir()] == ["own.yaml"]
