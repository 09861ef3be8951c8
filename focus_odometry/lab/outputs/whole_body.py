"""The velocities of some links and of the centre of mass, as a control loop gets them, against MuJoCo's."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array, rms
from focus_odometry.lab.outputs.runs import odometry_of
from focus_odometry.lab.simulation.dataset import PUBLISHED_FIRST_SEEDS
from focus_odometry.lab.simulation.published import record_published
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.sensors.profiles import TYPICAL, Timing
from focus_odometry.lab.simulation.sensors.sensing import START_NS, sense
from focus_odometry.lab.simulation.trace import Trace
from focus_odometry.markdown import markdown_table
from focus_odometry.recordings.episodes.episode import Episode

SECONDS, SETTLING_NS, TICK_NS = 20.0, 2_000_000_000, 20_000_000
JOINT_RATES = 500.0, 100.0
A3_LINKS = "pelvis_link", "torso_Link", "left_wrist_roll_Link", "left_ankle_roll_Link"
G1_LINKS = "pelvis", "torso_link", "left_wrist_yaw_link", "left_ankle_roll_link"


def whole_body_table(split: str, episodes: int, seconds: float | None, holosoma: Path | None) -> str:
    """The A3's simulated upper body is rigid. The G1's moves, and needs Holosoma's files."""
    rows, seconds = [], seconds or SECONDS
    for robot, motion in (("a3", "walking"), *((("g1", "walk"), ("g1", "dance")) if holosoma else ())):
        errors: dict[float, list[list[float]]] = {rate: [] for rate in JOINT_RATES}
        for seed in range(episodes):
            if robot == "a3":
                trace, links = record(motion, split, seed, seconds), A3_LINKS
            else:
                trace = record_published(robot, motion, PUBLISHED_FIRST_SEEDS[split] + seed, seconds, holosoma)
                links = G1_LINKS
            for rate, scores in errors.items():
                episode = sense(trace, replace(TYPICAL, joint_timing=Timing(rate)), np.random.default_rng(seed))
                scores.append(velocity_errors(trace, episode, links))
        for rate, scores in errors.items():
            means = (f"{100 * error:.2f}" for error in np.mean(scores, axis=0))
            rows.append([f"{robot.upper()}, {motion}", f"{rate:g}", *means])
    header = "", "joints, Hz", "base", "torso", "wrist", "foot", "centre of mass"
    return markdown_table("The whole body's velocities: RMS error, cm/s", header, rows)


def velocity_errors(trace: Trace, episode: Episode, links: tuple[str, ...]) -> list[float]:
    """RMS, in m/s: of each link, then of the centre of mass. Both sides are taken in the axes of their own base."""
    odometry, truth, errors = odometry_of(episode, joints_at_zero="*"), _Truth(trace), []
    next_ns = START_NS + SETTLING_NS
    for sample in episode.samples():
        if sample.stamp_ns > next_ns and (estimate := odometry.latest(max_age_s=np.inf)):
            next_ns += TICK_NS
            velocities = [odometry.body.link(link, estimate).linear_velocity_world for link in links]
            velocities.append(odometry.body.centre_of_mass(estimate).velocity_world)
            own = Rotation.from_quat(estimate.orientation_xyzw).apply(velocities, inverse=True)
            errors.append(own - truth.velocities(round((estimate.stamp_ns - START_NS) * 1e-9 / trace.step), links))
        odometry.add([(sample, sample.stamp_ns)])
    return [rms(each) for each in np.swapaxes(errors, 0, 1)]


class _Truth:
    """MuJoCo's kinematics of the URDF, at the simulation's exact state."""

    def __init__(self, trace: Trace) -> None:
        robot = ElementTree.fromstring(trace.robot.urdf)
        for parent in (robot, *robot.findall("link")):
            for element in [each for each in parent if each.tag in ("visual", "collision", "mujoco")]:
                parent.remove(element)
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
        spec.compiler.fusestatic = False
        spec.body(trace.robot.base_frame).add_freejoint()
        self._trace, self._model = trace, spec.compile()
        self._data = mujoco.MjData(self._model)
        self._joints = np.array([self._model.joint(name).dofadr[0] for name in trace.joint_names])

    def velocities(self, step: int, links: tuple[str, ...]) -> Array:
        """The base is put at the origin, so that MuJoCo's world has its axes."""
        trace, truth, model, data = self._trace, self._trace.truth, self._model, self._data
        base = Rotation.from_quat(truth.orientations_xyzw[step])
        data.qvel[:3] = base.apply(truth.linear_velocities_world[step], inverse=True)
        data.qvel[3:6] = truth.angular_velocities_base[step]
        data.qpos[self._joints + 1], data.qvel[self._joints] = trace.joint_positions[step], trace.joint_velocities[step]
        for compute in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            compute(model, data)
        twists = np.empty((len(links), 6))
        for link, twist in zip(links, twists, strict=True):
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, model.body(link).id, twist, 0)
        return np.vstack((twists[:, 3:], data.body(trace.robot.base_frame).subtree_linvel))
