"""One episode, with all that several methods need worked out once."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.paper.baselines import foot_loads
from focus_odometry.estimation.paper.inputs import PaperInputMaker, PaperInputs
from focus_odometry.estimation.samples import ImuSample, JointSample, Received
from focus_odometry.evaluation.metrics.association import interpolate
from focus_odometry.lab.benchmark.headings import imu_heading_errors
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.playback import frames_of
from focus_odometry.recordings.trajectories.trajectory import Trajectory


@dataclass
class Case:
    """Arrays have one row for each frame."""

    parameters: Parameters
    urdf: str
    samples: Callable[[], Iterable[Received]]
    reference: Trajectory
    episode: Episode | None = None
    """None for a real recording."""

    @classmethod
    def from_episode(cls, episode: Episode) -> "Case":
        """Its samples count as received at their stamps."""
        frames, truth = asdict(episode.robot), episode.truth
        urdf, reference = frames.pop("urdf"), Trajectory(truth.stamps_ns, truth.positions, truth.orientations_xyzw)
        parameters = Parameters().updated(frames)
        return cls(parameters, urdf, lambda: ((each, each.stamp_ns) for each in episode.samples()), reference, episode)

    @cached_property
    def robot(self) -> Robot:
        return Robot.from_parameters(self.parameters, self.urdf)

    @cached_property
    def frames(self) -> list[Frame]:
        """From the intake alone, for the methods that are run on a whole episode at once."""
        return frames_of(self.samples(), self.parameters, self.robot)

    @cached_property
    def span_ns(self) -> tuple[int, int]:
        """The time that both sensors cover."""
        if self.episode:
            streams = [self.episode.imu_stamps_ns, self.episode.joint_stamps_ns]
        else:
            samples, kinds = [sample for sample, _ in self.samples()], (ImuSample, JointSample)
            streams = [np.array([each.stamp_ns for each in samples if isinstance(each, kind)]) for kind in kinds]
        return int(max(stream[0] for stream in streams)), int(min(stream[-1] for stream in streams))

    @cached_property
    def imu_heading_errors(self) -> dict[str, float]:
        return imu_heading_errors(self.episode) if self.episode else {}

    @cached_property
    def stamps_ns(self) -> Array:
        return np.array([frame.stamp_ns for frame in self.frames])

    @cached_property
    def inputs(self) -> list[PaperInputs]:
        maker = PaperInputMaker(self.robot)
        return [maker.step(frame) for frame in self.frames]

    @cached_property
    def foot_heights(self) -> Array:
        return np.array([inputs.foot_offsets[:, 2] for inputs in self.inputs])

    @cached_property
    def foot_loads(self) -> Array | None:
        """None unless every frame has efforts."""
        loads = []
        for frame, inputs in zip(self.frames, self.inputs, strict=True):
            if frame.joint_efforts is None:
                return None
            loads.append(foot_loads(self.robot, frame.joint_positions, frame.joint_efforts, inputs.rotation))
        return np.array(loads)

    def true_twists(self, stamps_ns: Array) -> Array:
        """The base's linear and angular velocity, in its own axes."""
        assert self.episode is not None
        truth = self.episode.truth
        linear = Rotation.from_quat(truth.orientations_xyzw).inv().apply(truth.linear_velocities_world)
        return interpolate(truth.stamps_ns, np.hstack([linear, truth.angular_velocities_base]), stamps_ns)

    @cached_property
    def kinematic_errors(self) -> Array:
        """How far the velocity that each foot gives is from the true one, for an IMU that is fixed to the base."""
        linear, angular = np.hsplit(self.true_twists(self.stamps_ns), 2)
        levers, bases = self._measured_base
        true_velocities = bases.apply(linear) - np.cross(bases.apply(angular), levers)
        kinematic = np.array([inputs.kinematic_velocities for inputs in self.inputs])
        return np.asarray(np.linalg.norm(kinematic - true_velocities[:, None], axis=2))

    def base_trajectory(self, imu_positions: Array, imu_rotations: Array | None = None) -> Trajectory:
        """From the IMU's poses to the base's. By default its rotations are those of `inputs`."""
        levers, bases = self._measured_base if imu_rotations is None else self._base_from(imu_rotations)
        return Trajectory(self.stamps_ns, imu_positions + levers, bases.as_quat())

    @cached_property
    def _measured_base(self) -> tuple[Array, Rotation]:
        return self._base_from(np.array([inputs.rotation for inputs in self.inputs]))

    def _base_from(self, imu_rotations: Array) -> tuple[Array, Rotation]:
        """The vectors from the IMU to the base, and the base's orientations."""
        positions, rotations = self._base_in_imu
        return np.einsum("nij,nj->ni", imu_rotations, positions), Rotation.from_matrix(imu_rotations @ rotations)

    @cached_property
    def _base_in_imu(self) -> tuple[Array, Array]:
        poses = [inputs.poses for inputs in self.inputs]
        return np.array([pose.base_position for pose in poses]), np.array([pose.base_rotation for pose in poses])
