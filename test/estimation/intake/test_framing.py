import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.estimation import rotations
from focus_odometry.estimation.frame import FRAME_PERIOD, FRAME_PERIOD_NS
from focus_odometry.estimation.intake.framer import Framer
from focus_odometry.estimation.intake.readings import MOST_WAITING
from focus_odometry.estimation.samples import ImuSample, JointReading

START_NS = 1_750_000_000 * 10**9


def stamps(rate, seconds, rng=None):
    times = np.arange(0, seconds, 1 / rate)
    if rng is not None:
        times = times + rng.uniform(0, 0.9 / rate, len(times))
    return [START_NS + round(time * 1e9) for time in times]


def seconds_of(stamp_ns):
    return (stamp_ns - START_NS) * 1e-9


def cut(imu_stamps, joint_stamps, order=None, imu=lambda t: ((t, 0.0, 9.81), (0.0, 0.0, 0.0))):
    events = [(stamp, True) for stamp in imu_stamps] + [(stamp, False) for stamp in joint_stamps]
    framer, frames = Framer(), []
    for stamp, is_imu in sorted(events, key=order):
        time = seconds_of(stamp)
        frames += (
            framer.add([ImuSample(stamp, *imu(time))], [])
            if is_imu
            else framer.add([], [JointReading(stamp, (2.0 * time,), None, None)])
        )
    return frames


@pytest.mark.parametrize("seed", range(12))
def test_ramps_come_out_exactly_at_any_rates(seed):
    rng = np.random.default_rng(seed)
    frames = cut(*(stamps(rng.uniform(50, 1000), 1.0, rng) for _ in range(2)))
    assert len(frames) >= 46
    assert set(np.diff([frame.stamp_ns for frame in frames])) == {FRAME_PERIOD_NS}
    for frame in frames:
        time = seconds_of(frame.stamp_ns)
        assert frame.velocity_delta / FRAME_PERIOD == pytest.approx((time - FRAME_PERIOD / 2, 0, 9.81))
        assert frame.joint_positions[0] == pytest.approx(2 * time)
        assert frame.joint_velocities[0] == pytest.approx(2)


def test_an_impact_between_two_frame_ends_counts():
    def knock(time):
        return (100.0 * (abs(time - 0.106) < 1e-4), 0.0, 9.81), (0.0, 0.0, 0.0)

    frames = cut(stamps(500, 0.3), stamps(100, 0.3), imu=knock)
    assert sum(frame.velocity_delta[0] for frame in frames) == pytest.approx(0.2)


def test_a_tumbling_imu_still_sums_to_gravity():
    rate = np.array((3.0, -2.0, 1.0))

    def tumble(time):
        return tuple(Rotation.from_rotvec(-rate * time).apply((0, 0, 9.81))), tuple(rate)

    rotation, velocity = np.eye(3), np.zeros(3)
    frames = cut(stamps(1000, 1.0), stamps(100, 1.0), imu=tumble)
    for frame in frames:
        velocity, rotation = velocity + rotation @ frame.velocity_delta, rotation @ frame.rotation_delta
    assert velocity == pytest.approx((0, 0, 9.81 * FRAME_PERIOD * len(frames)), abs=2e-4)


@pytest.mark.parametrize("late_is_imu", [True, False])
def test_frames_do_not_depend_on_how_the_streams_interleave(late_is_imu):
    rng = np.random.default_rng(0)
    imu = [stamp for stamp in stamps(400, 6, rng) if not 1.0 < seconds_of(stamp) < 1.8]
    joints = [stamp for stamp in stamps(100, 6, rng) if not 3.0 < seconds_of(stamp) < 3.2]
    in_order = cut(imu, joints)
    one_late = cut(imu, joints, order=lambda event: event[0] + 3 * 10**9 * (event[1] == late_is_imu))
    assert repr(one_late) == repr(in_order)


@pytest.mark.parametrize("stream", [0, 1])
@pytest.mark.parametrize(("gap", "skipped"), [(0.2, 0.0), (2.0, 2.0)])
def test_a_short_gap_is_bridged_and_a_long_one_skipped(stream, gap, skipped):
    streams = [stamps(500, 4), stamps(100, 4)]
    streams[stream] = [stamp for stamp in streams[stream] if not 1.0 < seconds_of(stamp) < 1.0 + gap]
    frames = cut(*streams)
    assert sum(frame.skipped for frame in frames) == pytest.approx(skipped, abs=0.041)
    assert len(frames) == pytest.approx((4 - skipped) / FRAME_PERIOD, abs=3)


def test_a_stream_that_waits_for_ever_is_bounded_and_resumes():
    imu = stamps(1000, 3 * MOST_WAITING / 1000)
    framer = Framer()
    for stamp in imu:
        assert not framer.add([ImuSample(stamp, (0.0, 0.0, 9.81), (0.0, 0.0, 0.0))], [])
    assert imu[-1] - framer.due_ns < 11 * 10**9
    assert len(framer.add([], [JointReading(stamp, (0.0,), None, None) for stamp in imu[-105::10]])) == 5


@pytest.mark.parametrize(("gap", "is_imu_missing"), [(2.0, False), (15.0, False), (2.0, True)])
def test_the_gyro_is_summed_while_only_the_joints_are_missing(gap, is_imu_missing):
    def outside(all_stamps):
        return [stamp for stamp in all_stamps if not 1.0 < seconds_of(stamp) < 1.0 + gap]

    imu, rate = stamps(100, gap + 2), (0.0, 0.0, 0.1)
    frames = cut(outside(imu) if is_imu_missing else imu, outside(imu), imu=lambda t: ((0.0, 0.0, 9.81), rate))
    (frame,) = [each for each in frames if each.skipped]
    assert all(each.skipped_rotation is None for each in frames if is_imu_missing or each is not frame)
    if not is_imu_missing:
        assert rotations.yaw_of(frame.skipped_rotation) == pytest.approx(0.1 * frame.skipped)


def test_rotations_agree_with_scipy():
    for rotation in Rotation.random(200, random_state=0):
        matrix = rotation.as_matrix()
        assert rotations.from_rotation_vector(*rotation.as_rotvec()) == pytest.approx(matrix)
        assert rotations.from_quaternion(*rotations.to_quaternion(matrix)) == pytest.approx(matrix)
        assert rotations.to_rotation_vector(matrix) == pytest.approx(rotation.as_rotvec())
        assert rotations.levelling(matrix[0]) @ matrix[0] == pytest.approx((0, 0, 1))
