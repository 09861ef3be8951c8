"""What release 0.1.0 promised, and what its users stored, still works.

The files beside this one are that release's own. Its exporter wrote the two models, from untrained networks of one
narrow layer.
"""

import re
from pathlib import Path

import numpy as np
import pytest
import walker
import yaml
from faults import stream_of
from odometry_runs import assert_sound, run

from focus_odometry.parameters_file import load_parameters
from focus_odometry.recordings.episodes.file import load_episode

FOLDER = Path(__file__).parent


def test_the_librarys_examples_run_unchanged(capsys):
    source = (FOLDER / "library_examples.txt").read_text()
    exec(source, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # prints (.*)", source) != []


def test_the_other_names_that_its_page_gave_are_there():
    from focus_odometry.estimation.messages import imu_sample, joint_sample

    assert callable(imu_sample)
    assert callable(joint_sample)


@pytest.mark.parametrize("name", ["a3_ultra.yaml", "unitree_g1.yaml"])
def test_a_configuration_opens_whole(name):
    parameters = load_parameters(str(FOLDER / name))
    stored = yaml.safe_load((FOLDER / name).read_text())["/**"]["ros__parameters"]
    # A path comes back resolved.
    assert parameters.urdf.endswith(stored.pop("urdf"))
    assert {key: getattr(parameters, key) for key in stored} == stored


def test_an_episode_opens_whole():
    stored, made = load_episode(FOLDER / "episode_1.npz"), walker.walk(1.2, imu_rate=100, joint_rate=50)
    assert (stored.labels, stored.joint_names, stored.robot.imu_frame) == (
        made.labels,
        made.joint_names,
        made.robot.imu_frame,
    )
    for old, new in ((stored, made), (stored.truth, made.truth)):
        for name, values in vars(new).items():
            if isinstance(values, np.ndarray):
                assert getattr(old, name) == pytest.approx(values, abs=1e-3), name


@pytest.mark.parametrize(("method", "model"), [("focus", "task_space_1.onnx"), ("paper", "joint_space_1.onnx")])
def test_a_model_runs(method, model):
    episode = load_episode(FOLDER / "episode_1.npz")
    estimates, shipped = (
        run(stream_of(episode), episode.robot, method=method, model=path).estimates
        for path in (str(FOLDER / model), "")
    )
    assert_sound(estimates)
    assert len(estimates) == 60
    assert estimates[-1].foot_weights != pytest.approx(shipped[-1].foot_weights)
