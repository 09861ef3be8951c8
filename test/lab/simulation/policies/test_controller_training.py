"""The plans that a controller follows, and its training."""

import mujoco
import numpy as np
import pytest
import torch

from focus_odometry.errors import FocusError
from focus_odometry.lab.simulation.motions.clips import Clip
from focus_odometry.lab.simulation.motions.postures import Posture
from focus_odometry.lab.simulation.motions.reference import plan
from focus_odometry.lab.simulation.policies import policy_training
from focus_odometry.lab.simulation.policies.controller import COMMON_STYLE, STYLES, TRAINING_CONTROLLERS, Policy
from focus_odometry.lab.simulation.policies.environment import Environment, experience_type
from focus_odometry.lab.simulation.policies.ppo import Learner
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.world.body import A3, random_shape
from focus_odometry.lab.simulation.world.model import build_model, place, random_physics


@pytest.mark.parametrize("kind", ["walk", "stairs", "dance"])
def test_the_planned_angles_put_the_soles_where_they_are_planned(kind):
    rng = np.random.default_rng(0)
    body = random_shape(rng)
    reference = plan(Clip(kind, 0).choreography(8), body)
    model = build_model(body, COMMON_STYLE.gains, random_physics(rng, 0.002, 1.0), [], instrumented=False)
    data = mujoco.MjData(model)
    for tick in range(0, 350, 7):
        place(model, data, reference, tick, scale=1.0)
        soles = np.array([data.site(side).xpos for side in ("left", "right")])
        assert soles == pytest.approx(reference.positions[tick, 1:], abs=0.003)


def test_a_round_of_learning_favours_the_action_that_was_paid():
    torch.manual_seed(0)
    learner, experience = Learner(), np.zeros(101, experience_type(4))
    Environment(4, COMMON_STYLE, np.random.default_rng(0)).collect(learner.policy(), learner.noise(), experience)
    experience["rewards"], experience["ended"] = experience["actions"][..., 3].sum(axis=-1), 1
    learner.improve({name: experience[name].copy() for name in experience.dtype.names}, pace=1.0)
    means = learner.policy()(experience["observations"][0]).mean(axis=(0, 1))
    assert means.argmax() == 3
    assert means[3] > 0.005


def test_training_writes_a_controller_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_training, "STYLES", {"stiff": STYLES["stiff"]})
    policy_training.train_controllers(tmp_path, common_steps=48, style_steps=48, robots=2, workers=1, seed=0)
    first, common = Policy.load(tmp_path / "stiff.npz"), (tmp_path / "common.pt").read_bytes()
    policy_training.train_controllers(tmp_path, common_steps=48, style_steps=96, robots=2, workers=1, seed=0)
    assert (tmp_path / "common.pt").read_bytes() == common
    assert np.load(tmp_path / "stiff.npz")["steps"] == 144
    assert not np.array_equal(Policy.load(tmp_path / "stiff.npz").weights[0], first.weights[0])


def test_the_unrelated_controller_starts_from_no_other(tmp_path):
    (tmp_path / "common.pt").write_text("would be refused, if it were read")
    policy_training.train_unrelated_controller(tmp_path, steps=48, robots=2, workers=1, seed=0)
    assert np.load(tmp_path / "unrelated.npz")["steps"] == 48


def test_the_unrelated_controller_walks_lower_and_only_in_the_test_split():
    unrelated, usual = record("unrelated", "test", 0, 6), record("walking", "test", 0, 6)
    assert (unrelated.labels["controller"], unrelated.labels["falls"]) == ("unrelated", "0")
    assert unrelated.truth.positions[:, 2].mean() < usual.truth.positions[:, 2].mean() - 0.04
    assert np.linalg.norm(unrelated.truth.positions[-1, :2] - unrelated.truth.positions[0, :2]) > 0.5
    for split in ("train", "validation"):
        assert record("unrelated", split, 0, 0.1).labels["controller"] in TRAINING_CONTROLLERS


def test_a_posture_lowers_widens_and_hurries_the_plan():
    usual, other = (
        plan(Clip("walk", 3, posture).choreography(20), A3)
        for posture in (Posture(), Posture(crouch=0.1, widening=0.1, tempo=1.3))
    )
    assert (usual.positions - other.positions)[0, 0, 2] == pytest.approx(0.1, abs=0.005)
    assert (other.positions - usual.positions)[0, 1:, 1] == pytest.approx([0.05, -0.05])
    steps = [np.diff(each.touching, axis=0).sum() for each in (usual, other)]
    assert steps[1] > 1.15 * steps[0]


def test_a_damaged_checkpoint_is_refused(tmp_path):
    (tmp_path / "common.pt").write_text("not a checkpoint")
    with pytest.raises(FocusError, match="not a controller checkpoint"):
        policy_training.train_controllers(tmp_path, common_steps=48, style_steps=48, robots=2, workers=1, seed=0)
