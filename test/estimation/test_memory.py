"""What a robot keeps from one launch to the next."""

import dataclasses
import json
import os

import faults
import numpy as np
import pytest
import walker
from click.testing import CliRunner
from odometry_runs import feed, odometry_for, walk_stream
from sample_bags import write_bag
from situations import WORN, simulated
from worn_walker import COMPLIANCE, LAG, MOUNT, worn_walk

from focus_odometry.cli import check, replay
from focus_odometry.errors import FocusError
from focus_odometry.estimation.calibration_text import uncertainty
from focus_odometry.estimation.focus.estimator import FocusEstimator
from focus_odometry.estimation.kinematics.calibration import LASTING, Calibration
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.estimation.memory import Memory
from focus_odometry.evaluation.metrics.accuracy import evaluate
from focus_odometry.lab.simulation import dataset
from focus_odometry.lab.simulation.dataset import Order
from focus_odometry.lab.simulation.sensors.leg_length import understate_legs
from focus_odometry.lab.simulation.sensors.profiles import NOISE_ONLY
from focus_odometry.lab.simulation.sensors.sensing import sense
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import load_parameters
from focus_odometry.recordings.episodes.frames import episode_frames
from focus_odometry.recordings.trajectories.trajectory import Trajectory


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "robot.json"
    odometry = odometry_for(memory_file=str(path))
    feed(odometry, faults.stream_of(worn_walk(20.0)))
    assert not path.exists()
    odometry.save_memory()
    return odometry.memory.calibration, path.read_text()


@pytest.fixture
def path(learnt, tmp_path):
    (tmp_path / "robot.json").write_text(learnt[1])
    return tmp_path / "robot.json"


def launch(path, episode):
    """Its frames go straight to the estimator, which is quicker. Returns its estimates, once the memory is saved."""
    robot = walker.A3.build()
    memory = Memory(Parameters(memory_file=str(path)), robot, None)
    estimates = list(map(FocusEstimator(robot, None, memory.calibration).step, episode_frames(episode, robot)))
    for estimate in estimates:
        memory.note(estimate.calibration)
    memory.save()
    return estimates


def error_of(estimates, episode):
    truth = Trajectory(episode.truth.stamps_ns, episode.truth.positions, episode.truth.orientations_xyzw)
    return evaluate(Trajectory.from_estimates(estimates), truth).relative_error_percent


def test_the_next_launch_starts_from_what_was_learnt_with_its_uncertainties(learnt, path):
    first = feed(odometry_for(memory_file=str(path)), walk_stream(2.0))[0].calibration
    for name in LASTING:
        assert getattr(first, name) == pytest.approx(getattr(learnt[0], name))
        assert first.sigmas[name] == pytest.approx(learnt[0].sigmas[name])
    assert LAG / 3 < first.joint_lag < LAG + 0.01
    assert np.median(list(first.joint_compliance.values())) == pytest.approx(COMPLIANCE, rel=0.35)
    assert first.imu_tilt[1] == pytest.approx(MOUNT[1], abs=2.0 * uncertainty(first, "imu_tilt")[1])
    assert not first.gyro_bias.any()


def test_the_filters_use_the_saved_sigmas_of_the_lag_and_the_gyros_scale(learnt, path, tmp_path):
    recalled, cold = (launch(each, walker.walk(1.0, start_at=9.0))[-1].calibration for each in (path, tmp_path / "new"))
    assert recalled.sigmas["joint_lag"] < 0.3 * cold.sigmas["joint_lag"]
    assert recalled.sigmas["gyro_scale_error"] == pytest.approx(learnt[0].sigmas["gyro_scale_error"], rel=0.05)
    assert recalled.sigmas["gyro_scale_error"] < 0.9 * cold.sigmas["gyro_scale_error"]


def test_the_log_and_the_status_say_what_was_loaded_and_when_it_was_saved(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"saved": "2026-03-04T06:06:07+01:00"}))
    notices = []
    odometry = odometry_for(on_notice=notices.append, memory_file=str(path))
    assert "saved on 2026-03-04 at 05:06:07 UTC. It holds the joints' compliance, the IMU's mount" in notices[0].text
    assert odometry.status().values()["memory"] == notices[0].text
    odometry.save_memory()
    assert "This launch last saved it on" in odometry.status().memory


def test_a_lag_that_grows_as_the_clocks_drift_apart_is_kept_as_it_began(tmp_path):
    memory = Memory(Parameters(memory_file=str(tmp_path / "new")), walker.A3.build(), None)
    for second in range(600):
        calibration = Calibration(joint_lag=0.02 + 1e-4 * second, imu_yaw=second)
        for _ in range(50):
            memory.note(calibration)
    assert (memory.calibration.joint_lag, memory.calibration.imu_yaw) == pytest.approx((0.02, 594), abs=0.002)


def test_a_launch_on_a_tether_leaves_the_next_accurate_and_warning_no_more_than_a_cold_start(tmp_path):
    tethered = simulated("tether_a3", 30)
    # The same robot, which each suite would draw anew.
    order = Order("worn_corridors_a3", "validation", 0, 14)
    wear = dataset._walk(Order("tether_a3", "validation", 0, 30), None)[1]
    firm = sense(dataset._walk(order, None)[0], NOISE_ONLY, np.random.default_rng(0), wear)
    launch(tmp_path / "tethered", tethered)
    after, cold = launch(tmp_path / "tethered", firm), launch(tmp_path / "new", firm)
    assert error_of(after, firm) < WORN
    warned = [
        sum(each.expected_error.next_metre > 0.03 for each in run if each.expected_error) for run in (after, cold)
    ]
    assert warned[0] <= warned[1]


def test_a_tilt_that_a_soft_floor_feigned_does_not_bend_the_next_launchs_path(path, tmp_path):
    tilts = {"imu_tilt": {"value": [0.025, -0.025], "sigma": [0.003] * 2}}
    tilts["sole_tilts"] = {"value": [0.02, -0.03, 0.02, -0.02], "sigma": [0.003] * 4}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"learnt": tilts}))
    episode = simulated("walking", 12, 4)
    after, cold = launch(path, episode), launch(tmp_path / "new", episode)
    assert error_of(after, episode) == pytest.approx(error_of(cold, episode), abs=0.05)
    assert after[-1].position[2] == pytest.approx(cold[-1].position[2], abs=0.02)


def test_an_accelerometer_that_reads_high_does_not_stretch_the_path_more_with_each_launch(path):
    """The launches before have seen that error so often that their own noise is gone."""
    episode = simulated("walking", 12, 4)
    episode = dataclasses.replace(episode, imu_accelerations=1.03 * episode.imu_accelerations)
    evidence = {"stride_evidence": {"value": [0.03, 0.03, 0.0, 0.0, 0.0], "sigma": [0.001] * 5}}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"learnt": evidence}))
    for _ in range(2):
        assert abs(launch(path, episode)[-1].calibration.stride_errors[0]) < 0.003


def test_errors_that_every_launch_repeats_do_not_add_up(tmp_path):
    """Summed without fading, six launches would have 0.71 of the sigmas of three."""
    episode, path, sigmas = simulated("worn_corridors_a3", 16), tmp_path / "robot.json", []
    for _ in range(6):
        launch(path, episode)
        learnt = json.loads(path.read_text())["learnt"]
        sigmas.append((learnt["stride_evidence"]["sigma"][0], np.median(learnt["joint_compliance"]["sigma"])))
    assert (np.divide(sigmas[5], sigmas[2]) > 0.85).all()


def test_a_robot_that_was_repaired_unlearns_its_memory(path):
    last = feed(odometry_for(memory_file=str(path)), walk_stream(20.0))[-1]
    assert abs(last.calibration.joint_lag) < 0.01
    assert abs(last.calibration.imu_tilt[1]) < 2.0 * uncertainty(last.calibration, "imu_tilt")[1]
    assert last.foot_positions[:, 2].min() == pytest.approx(0.0, abs=0.03)


def test_input_that_was_refused_teaches_the_memory_nothing(learnt, path):
    odometry = odometry_for(memory_file=str(path))
    feed(odometry, faults.rewired(reversals=["left_hip_pitch_joint"])(walk_stream(12.0)))
    assert odometry.refusal
    odometry.save_memory()
    assert json.loads(path.read_text())["learnt"] == json.loads(learnt[1])["learnt"]


@pytest.mark.parametrize(
    ("robot", "cause"),
    [(understate_legs(walker.A3, 1.01), "with another URDF"), (walker.A3_TORSO_IMU, "whose joints differ: waist")],
)
def test_another_robots_memory_is_refused_by_name(path, robot, cause):
    with pytest.raises(FocusError, match=f"is of 'a3_ultra'.* {cause}"):
        odometry_for(robot, memory_file=str(path))


def test_a_urdf_that_was_only_saved_anew_keeps_its_memory(path):
    assert odometry_for(understate_legs(walker.A3, 1.0), memory_file=str(path)).calibration.joint_lag


def test_a_new_calibration_starts_the_memory_afresh_and_says_so(path):
    notices = []
    assert not odometry_for(on_notice=notices.append, memory_file=str(path), leg_scale=1.01).calibration.joint_lag
    assert "starts afresh" in notices[0].text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"peak_effort": 0.0}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"saved": "yesterday"}), "damaged"),
        (lambda text: "method: focus\n", "not a memory"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "later release"),
        (lambda text: text.replace('"value": [', '"value": [1,', 1), "damaged"),
        (
            lambda text: json.dumps(json.loads(text) | {"learnt": {"joint_lag": {"value": np.nan, "sigma": 0.1}}}),
            "damaged",
        ),
    ],
)
def test_a_file_that_is_no_sound_memory_is_refused_and_so_never_overwritten(path, spoil, cause):
    path.write_text(spoil(path.read_text()))
    with pytest.raises(FocusError, match=cause):
        odometry_for(memory_file=str(path))


def test_a_full_disk_leaves_the_old_file(learnt, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    odometry = odometry_for(memory_file=str(path), leg_scale=1.01)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FocusError, match="No space left"):
        odometry.save_memory()
    assert (path.read_text(), list(path.parent.iterdir())) == (learnt[1], [path])


def test_replay_writes_the_memory_and_check_does_not(tmp_path):
    bag, path = write_bag(tmp_path / "walk", walk_stream()), tmp_path / "new" / "robot.json"
    CliRunner().invoke(check.command, [str(bag), "-p", f"memory_file:={path}"], catch_exceptions=False)
    assert not path.exists()
    arguments = [str(bag), "-o", str(tmp_path / "walk.tum"), "-p", f"memory_file:={path}"]
    CliRunner().invoke(replay.command, arguments, catch_exceptions=False)
    assert json.loads(path.read_text())["learnt"].keys() == set(LASTING) - set(TERMS)

    path.chmod(0o444)
    (tmp_path / "walk.tum").unlink()
    output = CliRunner().invoke(replay.command, arguments, catch_exceptions=False).output
    assert output.count("warning: What the robot has learnt was not saved") == 1
    assert (tmp_path / "walk.tum").exists()


def test_a_relative_path_starts_at_the_configuration_and_none_saves_nothing(tmp_path):
    (tmp_path / "robot.yaml").write_text("memory_file: robot.json\n")
    assert load_parameters(tmp_path / "robot.yaml").memory_file == str(tmp_path / "robot.json")
    with pytest.raises(FocusError, match="Set memory_file"):
        odometry_for().save_memory()
