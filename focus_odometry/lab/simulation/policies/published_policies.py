"""Running the published walking and dancing policies on a MuJoCo robot."""

import json
import math
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.routes import Command, Route
from focus_odometry.lab.simulation.policies.published_files import PublishedFiles

POLICY_PERIOD = 0.02
# Forward, sideways and turning speeds, inside the +-1 that the walkers were trained on.
COMMAND_LOW = (-0.6, -0.5, -0.8)
COMMAND_HIGH = (1.0, 0.5, 0.8)
COMMAND_SECONDS = (2.5, 7.0)
STOP_SHARE = 0.12
# In rad/s for each radian: how an operator steers back to the heading wanted.
STEERING_GAIN = 1.0
# A limp draws out one leg's half of the gait cycle by about this share, and hurries the other's.
LIMP = 0.25
# A dance starts anywhere in the clip's first minute.
DANCE_START_TICKS = 3000


class Policy:
    """An ONNX policy with the gains that its file carries. Free-joint coordinates come first in `data`."""

    def __init__(self, files: PublishedFiles, robot: str, path: Path, observation: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.joint_names: tuple[str, ...] = tuple(json.loads(metadata["dof_names"]))
        self.stiffness, self.damping = (np.array(json.loads(metadata[gain])) for gain in ("kp", "kd"))
        self._rest = np.array(files.setting("robot", f"{robot}_29dof", "default_dof_angles"))
        self._scales = files.setting("observation", observation, "obs_scales")
        self._action = np.zeros(len(self._rest))

    def starting_pose(self, data: mujoco.MjData) -> None:
        """Set everything but the height."""
        raise NotImplementedError

    def joint_targets(self, data: mujoco.MjData) -> Array:
        """Called once every `POLICY_PERIOD`."""
        raise NotImplementedError

    def _observation(self, data: mujoco.MjData, **terms: Array) -> Array:
        terms |= {
            "actions": self._action,
            "base_ang_vel": data.qvel[3:6],
            "dof_pos": data.qpos[7:] - self._rest,
            "dof_vel": data.qvel[6:],
        }
        # The policies take their terms in alphabetical order.
        return np.concatenate([terms[name] * self._scales[name] for name in sorted(terms)], dtype=np.float32)[None]


class Walker(Policy):
    """Stands for a moment, then follows random commands: every direction, turns and stops."""

    def __init__(self, files: PublishedFiles, robot: str, algorithm: str, rng: np.random.Generator) -> None:
        super().__init__(files, robot, files.walking_policy(robot, algorithm), f"loco_{robot}_29dof")
        self._action_scale = files.setting("task", "locomotion", "policy_action_scale")
        self._phase_step = math.tau * POLICY_PERIOD / files.setting("task", "locomotion", "gait_period")
        self._rng = rng
        self._command = np.zeros(3)
        self._command_ends = 2.0
        self._phase = 0.0
        self._limp = 0.0

    def starting_pose(self, data: mujoco.MjData) -> None:
        data.qpos[7:] = self._rest

    def joint_targets(self, data: mujoco.MjData) -> Array:
        self._update_command(data)
        walking = self._command.any()
        phases = np.array([self._phase, self._phase + math.pi] if walking else [math.pi, math.pi])
        self._phase = self._phase + self._phase_step * (1 + self._limp * math.sin(self._phase)) if walking else 0.0
        observation = self._observation(
            data,
            command_lin_vel=self._command[:2],
            command_ang_vel=self._command[2:],
            projected_gravity=-data.xmat[1, 6:],
            sin_phase=np.sin(phases),
            cos_phase=np.cos(phases),
        )
        self._action = self._session.run(None, {"actor_obs": observation})[0][0]
        return np.asarray(self._rest + self._action_scale * self._action)

    def _update_command(self, data: mujoco.MjData) -> None:
        if data.time < self._command_ends:
            return
        stops = self._command.any() and self._rng.random() < STOP_SHARE
        turns = self._rng.random() < 0.6
        self._command = self._rng.uniform(COMMAND_LOW, COMMAND_HIGH) * [1, 1, turns] * (not stops)
        self._command_ends += self._rng.uniform(*COMMAND_SECONDS)


class RouteWalker(Walker):
    """Stands for a moment, then is steered along a route."""

    def __init__(
        self, files: PublishedFiles, robot: str, algorithm: str, rng: np.random.Generator, route: Route
    ) -> None:
        super().__init__(files, robot, algorithm, rng)
        # The sine's mean over half a cycle is 2 / pi.
        self._limp = route.limps * rng.choice([-1, 1]) * LIMP * math.pi / 2
        self._commands, self._wanted, self._heading = route.commands(rng), Command(0), 0.0

    def _update_command(self, data: mujoco.MjData) -> None:
        while data.time >= self._command_ends:
            self._wanted = next(self._commands)
            self._command_ends += self._wanted.seconds
        velocity, turn_rate = self._wanted.velocity, self._wanted.turn_rate
        self._heading += turn_rate * POLICY_PERIOD
        error = math.remainder(self._heading - math.atan2(data.xmat[1, 3], data.xmat[1, 0]), math.tau)
        steered = np.clip([velocity.real, velocity.imag, turn_rate + STEERING_GAIN * error], COMMAND_LOW, COMMAND_HIGH)
        self._command = steered * (not self._wanted.stands)


class Dancer(Policy):
    """Tracks the clip inside its file, from a random point."""

    def __init__(self, files: PublishedFiles, robot: str, algorithm: str, rng: np.random.Generator) -> None:
        super().__init__(files, robot, files.dancing_policy(robot, algorithm), "wbt")
        # The FastSAC file gives radians; with the PPO file's scales it falls within two seconds.
        scales = files.setting("robot", "G1_29DOF_PER_JOINT_ACTION_SCALE") if algorithm == "ppo" else 1.0
        self._action_scale = np.array(scales)
        self._tick = int(rng.integers(DANCE_START_TICKS))
        self._run(np.zeros(self._session.get_inputs()[0].shape, np.float32))
        self._action = np.zeros_like(self._action)

    def starting_pose(self, data: mujoco.MjData) -> None:
        data.qpos[7:] = self._clip_positions
        mujoco.mj_kinematics(data.model, data)
        torso_in_pelvis = Rotation.from_matrix(data.body("torso_link").xmat.reshape(3, 3))
        data.qpos[3:7] = np.roll((self._clip_torso * torso_in_pelvis.inv()).as_quat(), 1)

    def joint_targets(self, data: mujoco.MjData) -> Array:
        torso_error = data.body("torso_link").xmat.reshape(3, 3).T @ self._clip_torso.as_matrix()
        clip = np.concatenate([self._clip_positions, self._clip_velocities])
        self._run(self._observation(data, motion_command=clip, motion_ref_ori_b=torso_error[:, :2].ravel()))
        return np.asarray(self._rest + self._action_scale * self._action)

    def _run(self, observation: Array) -> None:
        outputs = self._session.run(
            ["actions", "joint_pos", "joint_vel", "ref_quat_xyzw"],
            {"obs": observation, "time_step": np.array([[self._tick]], np.float32)},
        )
        self._action, self._clip_positions, self._clip_velocities, torso = (output[0] for output in outputs)
        self._clip_torso = Rotation.from_quat(torso)
        self._tick += 1
