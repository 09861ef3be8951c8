"""What drivers and networks do to sensor streams. A stream is a list of (sample, arrival in nanoseconds)."""

import math
import random

import numpy as np
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.samples import ImuSample, JointSample

SECOND = 10**9
MILLISECOND = 10**6
BOTH = (ImuSample, JointSample)
NED_FROM_ENU = Rotation.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
FRD = Rotation.from_euler("x", math.pi)


def stream_of(episode):
    return [(sample, sample.stamp_ns + MILLISECOND) for sample in episode.samples()]


def cut(stream, start=0.0, end=math.inf):
    return [(sample, at) for sample, at in stream if start <= (at - stream[0][1]) / SECOND < end]


def changed(kind, change, start=0.0, end=math.inf, share=1.0):
    """`change` gives a sample's replacement, or None to lose it. It acts on a share of those between two times."""

    def fault(stream):
        chance, first_ns, result = random.Random(0), stream[0][1], []
        for sample, at in stream:
            if isinstance(sample, kind) and start <= (at - first_ns) / SECOND < end and chance.random() < share:
                sample = change(sample)
            if sample is not None:
                result.append((sample, at))
        return result

    return fault


def together(*faults):
    def fault(stream):
        for each in faults:
            stream = each(stream)
        return stream

    return fault


def replaced(kind, *when, **fields):
    return changed(kind, lambda sample: sample._replace(**fields), *when)


def scaled(kind, factor, *fields, start=0.0):
    def change(sample):
        return sample._replace(**{name: tuple(value * factor for value in getattr(sample, name)) for name in fields})

    return changed(kind, change, start)


def reoriented(change):
    """`change` takes and gives the Rotation of all the reported orientations, which may be a 4-column array."""

    def fault(stream):
        rotations = change(Rotation.from_quat([s.orientation_xyzw for s, _ in stream if isinstance(s, ImuSample)]))
        rows = iter((rotations.as_quat() if isinstance(rotations, Rotation) else rotations).tolist())
        return changed(ImuSample, lambda sample: sample._replace(orientation_xyzw=tuple(next(rows))))(stream)

    return fault


def remounted(rotation):
    """The IMU turned on its mount, unknown to the URDF."""
    matrix = rotation.as_matrix()

    def change(sample):
        acceleration, rate = map(tuple, np.dot((sample.acceleration, sample.angular_velocity), matrix).tolist())
        return sample._replace(acceleration=acceleration, angular_velocity=rate)

    def fault(stream):
        has_orientation = any(isinstance(sample, ImuSample) and sample.orientation_xyzw for sample, _ in stream)
        stream = changed(ImuSample, change)(stream)
        return reoriented(lambda reported: reported * rotation)(stream) if has_orientation else stream

    return fault


def _without_gravity(sample):
    x, y, z, w = sample.orientation_xyzw
    up = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    return sample._replace(acceleration=tuple(a - GRAVITY * u for a, u in zip(sample.acceleration, up, strict=True)))


in_g = scaled(ImuSample, 1 / 9.80665, "acceleration")
gravity_removed = changed(ImuSample, _without_gravity)
gyro_in_degrees = scaled(ImuSample, math.degrees(1), "angular_velocity")
joints_in_degrees = scaled(JointSample, math.degrees(1), "positions", "velocities")
ned = reoriented(lambda reported: NED_FROM_ENU * reported)
ned_frd = reoriented(lambda reported: NED_FROM_ENU * reported * FRD)
w_first = reoriented(lambda reported: np.roll(reported.as_quat(), 1, axis=1))
no_orientation = replaced(ImuSample, orientation_xyzw=None)


def gap(kind, start, seconds):
    return changed(kind, lambda _: None, start, start + seconds)


def shifted(kind, seconds, start=0.0):
    return changed(kind, lambda sample: sample._replace(stamp_ns=sample.stamp_ns + round(seconds * SECOND)), start)


def delayed(kind, seconds):
    """Right stamps, but slow to arrive."""
    late_ns = round(seconds * SECOND)
    return lambda stream: _by_arrival((s, at + late_ns * isinstance(s, kind)) for s, at in stream)


def thinned(kind, every):
    def fault(stream):
        count = iter(range(len(stream)))
        return changed(kind, lambda sample: None if next(count) % every else sample)(stream)

    return fault


def repeated(share, seed=0):
    def fault(stream):
        chance = random.Random(seed)
        return [item for item in stream for _ in range(1 + (chance.random() < share))]

    return fault


def shuffled(share, seconds, seed=0):
    """A share of the samples arrives up to `seconds` late."""

    def fault(stream):
        chance = random.Random(seed)
        return _by_arrival(
            (sample, at + (chance.random() < share) * chance.randrange(round(seconds * SECOND)))
            for sample, at in stream
        )

    return fault


def coarse_stamps(seconds):
    tick = round(seconds * SECOND)
    return changed(BOTH, lambda sample: sample._replace(stamp_ns=sample.stamp_ns // tick * tick))


def bursts(seconds, kind=BOTH, stamped_on_arrival=True):
    """Samples are handed over together, some microseconds apart."""
    tick = round(seconds * SECOND)

    def bunched(sample, at):
        if not isinstance(sample, kind):
            return sample, at
        stamp_ns = sample.stamp_ns + -sample.stamp_ns % tick * 199 // 200
        return sample._replace(stamp_ns=stamp_ns) if stamped_on_arrival else sample, stamp_ns + MILLISECOND

    return lambda stream: _by_arrival(bunched(*item) for item in stream)


def looped(stream):
    length_ns = stream[-1][1] - stream[0][1] + 10 * MILLISECOND
    return stream + [(sample, at + length_ns) for sample, at in stream]


def picked(sample, columns):
    names, *arrays = ([values[i] for i in columns] if len(values) else [] for values in sample[1:])
    return JointSample(sample.stamp_ns, names, *arrays)


def among_others(sample):
    names, *arrays = picked(sample, range(len(sample.names))[::-1])[1:]
    return JointSample(
        sample.stamp_ns, ["wheel", *names, "gripper"], *([1e9, *a, math.nan] if a else [] for a in arrays)
    )


def split(parts, seconds_apart=0.0):
    """Each message's joints over several, whose stamps may be slightly apart."""

    def messages(sample, at):
        if isinstance(sample, ImuSample):
            return [(sample, at)]
        groups = np.array_split(range(len(sample.names)), parts)
        lates = [round(part * seconds_apart * SECOND) for part in range(parts)]
        return [
            (picked(sample, group)._replace(stamp_ns=sample.stamp_ns + late_ns), at + late_ns)
            for group, late_ns in zip(groups, lates, strict=True)
        ]

    return lambda stream: _by_arrival(message for item in stream for message in messages(*item))


def without_joint(name, start=0.0):
    return changed(JointSample, lambda s: picked(s, [i for i, each in enumerate(s.names) if each != name]), start)


def filled(value, *fields):
    return changed(JointSample, lambda s: s._replace(**{name: [value] * len(s.names) for name in fields}))


def corrupted(share, values=(math.nan, math.inf, -math.inf), seed=0):
    """One number of a sample is replaced, or one of a joint message's arrays is cut short."""

    def fault(stream):
        chance = random.Random(seed)

        def change(sample):
            name = chance.choice([name for name in sample._fields[1:] if name != "names" and getattr(sample, name)])
            numbers = list(getattr(sample, name))
            if isinstance(sample, JointSample) and chance.random() < 0.3:
                numbers.pop()
            else:
                numbers[chance.randrange(len(numbers))] = chance.choice(values)
            return sample._replace(**{name: tuple(numbers)})

        return changed(BOTH, change, share=share)(stream)

    return fault


def second_publisher(rate, clock_offset=0.0, value=lambda name: 0.0):
    """As joint_state_publisher: only positions, in its own order and at its own times."""

    def fault(stream):
        names = sorted(next(sample.names for sample, _ in stream if isinstance(sample, JointSample)))
        offset_ns = round(clock_offset * SECOND) - MILLISECOND
        times = range(stream[0][1] - 3 * MILLISECOND, stream[-1][1], SECOND // rate)
        return _by_arrival(stream + [(JointSample(at + offset_ns, names, list(map(value, names))), at) for at in times])

    return fault


def frozen(kind, start, seconds=math.inf):
    def fault(stream):
        last = [sample for sample, _ in cut(stream, 0.0, start) if isinstance(sample, kind)][-1]
        return changed(kind, lambda sample: last._replace(stamp_ns=sample.stamp_ns), start, start + seconds)(stream)

    return fault


def resent(kind, times):
    """Each reading that many times, under new stamps that fill the time to the next."""

    def fault(stream):
        first, second = [sample.stamp_ns for sample, _ in stream if isinstance(sample, kind)][:2]
        lates = [round(count * (second - first) / times) for count in range(times)]
        return _by_arrival(
            (sample._replace(stamp_ns=sample.stamp_ns + late_ns), at + late_ns)
            for sample, at in stream
            for late_ns in (lates if isinstance(sample, kind) else [0])
        )

    return fault


def stalling(kind, seconds, every, stamps_too=False):
    """The message stands still for a while, again and again."""

    def fault(stream):
        result, last = [], None
        for sample, at in stream:
            if isinstance(sample, kind):
                if (at - stream[0][1]) / SECOND % every > every - seconds:
                    sample = last if stamps_too else last._replace(stamp_ns=sample.stamp_ns)
                last = sample
            result.append((sample, at))
        return result

    return fault


def restamped(kind, error, arrivals_too=False):
    """`error` gives the seconds that a stamp is ahead, from the seconds since the start."""

    def fault(stream):
        result = []
        for sample, at in stream:
            error_ns = round(error((at - stream[0][1]) / SECOND) * SECOND) * isinstance(sample, kind)
            result.append((sample._replace(stamp_ns=sample.stamp_ns + error_ns), at + error_ns * arrivals_too))
        return result

    return fault


def stepped(kind, seconds, at, arrivals_too=False):
    return restamped(kind, lambda time: seconds * (time >= at), arrivals_too)


def converted(stream):
    """As a bag that was converted from a log, whose receive times are its stamps."""
    return _by_arrival((sample, sample.stamp_ns) for sample, _ in stream)


def rewired(swaps=(), reversals=()):
    """Joints, by parts of their names, whose readings change places or signs."""

    def change(sample):
        def columns(part):
            return [column for column, name in enumerate(sample.names) if part in name]

        values = np.array(sample[2:])
        for first, second in swaps:
            values[:, columns(first) + columns(second)] = values[:, columns(second) + columns(first)]
        for part in reversals:
            values[:, columns(part)] *= -1
        return JointSample(sample.stamp_ns, sample.names, *values.tolist())

    return changed(JointSample, change)


def with_angles(change, start=0.0, end=math.inf):
    """`change` takes and gives the joints' angles by name. The velocities are left out."""

    def replace(sample):
        angles = change(dict(zip(sample.names, sample.positions, strict=True)))
        return sample._replace(positions=[angles[name] for name in sample.names], velocities=())

    return changed(JointSample, replace, start, end)


def frozen_leg(side, start, seconds=math.inf):
    def fault(stream):
        last = [sample for sample, _ in cut(stream, 0.0, start) if isinstance(sample, JointSample)][-1]
        held = {name: angle for name, angle in zip(last.names, last.positions, strict=True) if side in name}
        return with_angles(lambda angles: angles | held, start, start + seconds)(stream)

    return fault


def parallel_ankles(ratio=0.6, sign=1):
    """The linkage's two motors under the serial joints' names."""

    def change(angles):
        for side in ("left", "right"):
            pitch, roll = f"{side}_ankle_pitch_joint", f"{side}_ankle_roll_joint"
            lift = ratio * angles[roll]
            angles[pitch], angles[roll] = angles[pitch] + lift, sign * (angles[pitch] - lift)
        return angles

    return with_angles(change)


def in_world_axes(sample):
    return sample._replace(acceleration=tuple(Rotation.from_quat(sample.orientation_xyzw).apply(sample.acceleration)))


def clipped(field, limit):
    def change(sample):
        return sample._replace(**{field: tuple(np.clip(getattr(sample, field), -limit, limit).tolist())})

    return changed(ImuSample, change)


def _gravity_alone(sample):
    felt = np.subtract(sample.acceleration, _without_gravity(sample).acceleration)
    return sample._replace(acceleration=tuple(felt.tolist()))


gravity_alone = changed(ImuSample, _gravity_alone)


def _by_arrival(items):
    return sorted(items, key=lambda item: item[1])
