import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from walker import A3, walk

from focus_odometry.cli import rebuild, train
from focus_odometry.errors import FocusError
from focus_odometry.estimation.focus import features, network_inputs
from focus_odometry.estimation.focus.late_joints import Paired
from focus_odometry.estimation.focus.motion import ImuStep, world_steps
from focus_odometry.estimation.focus.network import SHIPPED_FOCUS, FocusNetwork
from focus_odometry.estimation.focus.network_inputs import NetworkInputs
from focus_odometry.estimation.kinematics.calibrated_legs import CalibratedLegs
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.model_file import PROVENANCE_KEY, metadata, open_model
from focus_odometry.estimation.paper import joint_features
from focus_odometry.estimation.paper.network import SHIPPED_PAPER, PaperNetwork
from focus_odometry.lab.baselines import legolas
from focus_odometry.lab.baselines.network import run_in_blocks
from focus_odometry.lab.training import fine_tuning, loop
from focus_odometry.lab.training.chunks import Chunks
from focus_odometry.lab.training.examples import TruePath, paper_example
from focus_odometry.lab.training.export import export_paper, import_focus
from focus_odometry.lab.training.focus_examples import judged_example
from focus_odometry.lab.training.focus_network import DILATIONS
from focus_odometry.lab.training.from_simulation import train_network
from focus_odometry.lab.training.paper_network import PaperModule
from focus_odometry.lab.training.recipes import SCHEDULES, Schedule
from focus_odometry.lab.training.reflection import reflect
from focus_odometry.lab.training.smoother import fused_errors, solve_tridiagonal
from focus_odometry.recordings.episodes.bag import write_episode_bag
from focus_odometry.recordings.episodes.file import save_episode
from focus_odometry.recordings.episodes.frames import episode_frames


def exact_example(mirror=(1.0, 1.0, 1.0)):
    """Of the kinematic walk, as seen in a mirror."""
    robot, flip, feet = A3.build(), np.diag(mirror), slice(None, None, int(mirror[1]))
    frames = episode_frames(walk(), robot)
    positions, rotations = TruePath(walk().truth, frames).of_imu([robot.poses(each.joint_positions) for each in frames])

    class MirroredLegs(CalibratedLegs):
        def _seen(self, poses):
            soles = poses.foot_positions[feet] @ flip, flip @ poses.foot_rotations[feet] @ flip
            return Poses(*soles, poses.base_position, poses.base_rotation)

        def poses_and_twists(self, *arguments):
            poses, twists = super().poses_and_twists(*arguments)
            return poses, (twists.reshape(2, 2, 3)[feet] * [[1], [np.prod(mirror)]] @ flip).reshape(4, 3)

    maker, paired, seen = NetworkInputs(robot, MirroredLegs(robot, Calibration()), frames[0]), [], []
    for frame, before in zip(frames[1:], flip @ rotations @ flip, strict=False):
        frame = dataclasses.replace(
            frame,
            rotation_delta=flip @ frame.rotation_delta @ flip,
            velocity_delta=flip @ frame.velocity_delta,
            position_delta=flip @ frame.position_delta,
            angular_velocity=np.prod(mirror) * flip @ frame.angular_velocity,
        )
        paired.append(Paired(frame, frame.joint_positions, frame.mean_efforts, None, frame.longest_joint_gap))
        imu = ImuStep(before @ frame.rotation_delta, *world_steps(before, frame.velocity_delta, frame.position_delta))
        seen.append(maker.step(paired[-1], before, imu))
    return judged_example(robot, paired, seen, positions[1:], rotations[1:], rotations[1:])


def test_the_streamed_network_equals_pytorch_on_a_window_of_50_frames():
    inputs = exact_example()["inputs"][:90].astype(np.float32)
    network, module = FocusNetwork(), import_focus(SHIPPED_FOCUS)
    streamed = np.array([np.hstack(list(map(np.ravel, network.step(row)))) for row in inputs])
    with torch.no_grad():
        pivots, means, *logs, lag, supports = module(torch.from_numpy(inputs)[None])
    whole = torch.cat((pivots, means, torch.cat(logs, dim=-1).exp(), lag, supports), dim=-1)[0].numpy()
    assert streamed == pytest.approx(whole, rel=2e-3, abs=2e-6)

    # Nothing older than the window reaches the output.
    assert sum(DILATIONS) + features.REST_FRAMES + features.CHANGE_FRAMES[1] + 3 <= 50
    network.forget()
    from_window = [network.step(row) for row in inputs[-(sum(DILATIONS) + 1) :]][-1]
    assert np.hstack(list(map(np.ravel, from_window))) == pytest.approx(streamed[-1], rel=1e-4, abs=1e-7)


def test_a_model_of_an_earlier_release_cannot_be_fine_tuned_and_that_is_said(tmp_path):
    earlier = Path(__file__).parents[2] / "release_0_1_0/task_space_1.onnx"
    arguments = [*fine_tuning_arguments(tmp_path, walk(), 1), "-p", f"model:={earlier}"]
    with pytest.raises(FocusError, match="Leave out the parameter model"):
        CliRunner().invoke(train.command, arguments, catch_exceptions=False)


def test_the_papers_network_has_the_papers_size_and_exports_exactly(tmp_path):
    torch.manual_seed(0)
    module, robot = PaperModule(), A3.build()
    assert sum(p.numel() for p in module.parameters()) == pytest.approx(693_768, rel=0.01)
    frames = episode_frames(walk(), robot)[:70]
    inputs = torch.from_numpy(paper_example(robot, frames, walk().truth)["inputs"])
    module.normalisation.fit(inputs)
    export_paper(module, tmp_path / "paper.onnx", joint_features.leg_joint_names(robot), {})
    network = PaperNetwork(robot, tmp_path / "paper.onnx")
    weights = [network.weights(frame, np.eye(3)) for frame in frames][-1]
    assert weights == pytest.approx(module(inputs[None, -50:])[0].detach().numpy(), abs=1e-5)


def test_a_planted_foot_has_no_error_and_the_imu_agrees_with_the_truth():
    example = exact_example()
    assert np.linalg.norm(example["foot_errors"], axis=-1).min(axis=1).max() < 2e-5
    assert np.abs(example["imu_errors"]).max() < 2e-5
    paper = paper_example(A3.build(), episode_frames(walk(), A3.build()), walk().truth)
    errors = np.linalg.norm(paper["fk_velocities"] - paper["velocity"][:, None], axis=-1)
    assert errors[paper["contacts"] > 0].max() < 1e-2


@pytest.mark.parametrize("mirror", [(1.0, -1.0, 1.0), (-1.0, 1.0, 1.0), (-1.0, -1.0, 1.0)])
def test_reflected_features_are_those_of_the_reflected_motion(mirror):
    reflected = reflect(torch.from_numpy(exact_example()["inputs"]).float()[None], torch.tensor([mirror]))
    assert np.abs(reflected[0].numpy() - exact_example(mirror)["inputs"]).max() < 1e-2


def test_the_tridiagonal_solver_agrees_with_a_dense_one():
    torch.manual_seed(0)
    diagonal, beside, sides = 2.1 + torch.rand(37), -torch.rand(36), torch.randn(37)
    dense = diagonal.diag() + beside.diag(1) + beside.diag(-1)
    assert torch.allclose(solve_tridiagonal(diagonal, beside, sides), torch.linalg.solve(dense, sides), atol=1e-5)


def test_the_smoother_follows_the_trusted_foot_and_finds_the_bias():
    errors = torch.zeros(1, 100, 2, 3)
    errors[:, :, 0], errors[:, :, 1] = 1e-3, 0.02
    log_noises = torch.log(torch.tensor([1e-4, 1.0]))[:, None].repeat(1, 100, 1, 3)
    log_noises[:, 60:70] = 0.0  # In flight, only the biased IMU is left.
    batch = {"joints_seen": torch.ones(1, 100), "imu_noise": torch.full((1, 100), 1e-3)}
    batch["imu_errors"] = torch.full((1, 100, 3), 0.05 * 0.02**2)
    assert fused_errors(batch, errors, log_noises, torch.zeros(1, 100)).numpy() == pytest.approx(-1e-3, abs=1e-5)


def test_interrupted_training_ends_where_unbroken_training_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 5)
    chunks = Chunks([{"inputs": np.random.default_rng(0).normal(size=(99, 3)).astype(np.float32)}], 4, "cpu")

    def run(checkpoint, stop_after=None, steps=20):
        torch.manual_seed(0)
        module, calls = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Linear(4, 1)), []

        def loss(batch):
            calls.append(None)
            if len(calls) == stop_after:
                raise KeyboardInterrupt
            return {"error": module(batch["inputs"]).square().mean()}

        loop.fit(module, loss, chunks, Schedule(steps, 4, 0.1), checkpoint)
        return module[0].weight, len(calls)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", stop_after=13)
    resumed, calls = run(tmp_path / "checkpoint")
    assert calls == 10
    assert torch.equal(resumed, run(None)[0])
    with pytest.raises(FocusError, match="other data or settings"):
        run(tmp_path / "checkpoint", steps=30)


def test_train_makes_a_model_that_says_how_it_was_made(tmp_path):
    episode = walk()
    save_episode(tmp_path / "data/walk.npz", dataclasses.replace(episode, labels=episode.labels | {"joint_lag": "0"}))
    output = tmp_path / "focus.onnx"
    arguments = [str(tmp_path / "data"), "--output", str(output), "--steps", "2"]
    CliRunner().invoke(train.command, arguments, catch_exceptions=False)
    provenance = json.loads(metadata(open_model(output, network_inputs.LAYOUT))[PROVENANCE_KEY])
    assert (provenance["episodes"], provenance["schedule"]["steps"]) == (1, 2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "focus.onnx"]


def test_the_papers_network_goes_on_from_its_own_weights(tmp_path):
    robot, schedule, checkpoint = A3.build(), Schedule(1, 2, 1e-9), tmp_path / "paper.checkpoint"
    frames = episode_frames(walk(), robot)[:70]
    example = paper_example(robot, frames, walk().truth)
    with pytest.raises(FocusError, match="input layout"):
        train_network("paper", [example], [], schedule, checkpoint, "cpu", SHIPPED_FOCUS)
    module, provenance = train_network("paper", [example], [], schedule, checkpoint, "cpu", SHIPPED_PAPER)
    network = PaperNetwork(robot)
    weights = [network.weights(frame, np.eye(3)) for frame in frames][-1]
    assert module(torch.from_numpy(example["inputs"])[None, -50:])[0].tolist() == pytest.approx(weights, abs=1e-3)
    assert provenance["continued_from"]["network"] == "paper"


def test_training_goes_on_from_a_model_of_the_same_network(tmp_path, monkeypatch):
    monkeypatch.setitem(SCHEDULES, "legolas", Schedule(1, 2, 1e-9))
    save_episode(tmp_path / "data/walk.npz", walk())
    output = tmp_path / "more.onnx"
    arguments = [str(tmp_path / "data"), "--output", str(output), "--network", "legolas", "--start"]
    with pytest.raises(FocusError, match="input layout"):
        CliRunner().invoke(train.command, [*arguments, str(SHIPPED_FOCUS)], catch_exceptions=False)
    CliRunner().invoke(train.command, [*arguments, str(legolas.SHIPPED_LEGOLAS)], catch_exceptions=False)
    inputs, models = np.ones((5, legolas.FEATURE_COUNT)), (legolas.SHIPPED_LEGOLAS, output)
    before, after = (run_in_blocks(model, legolas.LAYOUT, inputs) for model in models)
    assert after == pytest.approx(before, abs=1e-4)
    first, second = (json.loads(metadata(open_model(model, legolas.LAYOUT))[PROVENANCE_KEY]) for model in models)
    assert second["continued_from"] == first


def test_rebuild_goes_from_nothing_to_every_network_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(rebuild, "EPISODE_SECONDS", 7)
    monkeypatch.setattr(rebuild, "VALIDATION_EPISODES", 2)
    arguments = ["--output", str(tmp_path), "--hours", str(35 / 3600), "--steps", "2"]
    for network in list(SCHEDULES):
        monkeypatch.setitem(SCHEDULES, network, Schedule(1000, 2, 1e-3))
    output = CliRunner().invoke(rebuild.command, arguments, env={"FOCUS_HOLOSOMA": None}, catch_exceptions=False).output
    assert output.count("in 2 steps") == len(SCHEDULES)
    assert output.count("--holosoma") == 1
    written = {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("*.onnx")}
    assert sorted(written) == sorted(path.name for path in SHIPPED_FOCUS.parent.glob("*.onnx"))
    assert (
        json.loads(metadata(open_model(tmp_path / "focus.onnx", network_inputs.LAYOUT))[PROVENANCE_KEY])["episodes"]
        == 5
    )
    CliRunner().invoke(rebuild.command, arguments, catch_exceptions=False)
    assert {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("*.onnx")} == written


def fine_tuning_arguments(folder, episode, steps):
    write_episode_bag(folder / "walk", episode)
    output = folder / "tuned.onnx"
    return [str(folder / "walk"), "--reference-topic", "/ground_truth", "--output", str(output), "--steps", str(steps)]


def test_fine_tuning_learns_a_robots_own_fault_and_reports_the_held_back_error(tmp_path):
    # Knee encoders that pick up some of the ankle's motion: the kinematics make the planted sole seem to roll.
    episode = walk(24.0, imu_rate=100, joint_rate=50)
    ankles = np.array(["ankle_pitch" in name for name in episode.joint_names])
    knees = np.array(["knee" in name for name in episode.joint_names])
    positions = episode.joint_positions.copy()
    positions[:, knees] -= 0.06 * (positions[:, ankles] - positions[:, ankles].mean())
    faulty = dataclasses.replace(episode, joint_positions=positions)
    result = CliRunner().invoke(train.command, fine_tuning_arguments(tmp_path, faulty, 60), catch_exceptions=False)
    before, after = map(float, re.search(r"before (\S+) m, after (\S+) m", result.output).groups())
    assert after < 0.7 * before
    provenance = json.loads(metadata(open_model(tmp_path / "tuned.onnx", network_inputs.LAYOUT))[PROVENANCE_KEY])
    assert provenance["data"] == ["walk"] and provenance["fine_tuned_from"]["data"].startswith("simulated")


def test_fine_tuning_that_does_not_help_leaves_the_output_alone(tmp_path, monkeypatch):
    errors = iter((0.01, 0.02))
    monkeypatch.setattr(fine_tuning, "held_back_error", lambda *_: next(errors))
    monkeypatch.setattr(fine_tuning, "fine_tune", lambda *arguments: arguments[3].write_text("worse"))
    (tmp_path / "tuned.onnx").write_text("earlier")
    with pytest.raises(FocusError, match="did not help"):
        CliRunner().invoke(train.command, fine_tuning_arguments(tmp_path, walk(), 1), catch_exceptions=False)
    assert (tmp_path / "tuned.onnx").read_text() == "earlier"
