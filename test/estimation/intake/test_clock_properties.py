"""Whatever happens to a stream's stamps and arrivals, its time never runs back, and sound stamps are left alone."""

import random

import faults
import numpy as np
import pytest
from faults import BOTH, MILLISECOND, SECOND
from odometry_runs import odometry_for, walk_stream

from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.intake.readings import Restart
from focus_odometry.estimation.samples import ImuSample, JointSample, Unstamped
from focus_odometry.parameters import Parameters

ROBOT = odometry_for().robot
START_NS = 1_750_000_000 * SECOND


def sound_stream(chance, seconds=4.0):
    """Any rates, with stamps that jitter by up to a fifth of a period, and arrivals that jitter and stall."""
    stream = []
    for kind in BOTH:
        period_ns, at_ns = SECOND / chance.uniform(50, 300), 0
        for count in range(round(seconds * SECOND / period_ns)):
            stamp_ns = START_NS + round((count + chance.uniform(-0.2, 0.2)) * period_ns)
            delay_ns = chance.expovariate(1 / MILLISECOND) + (chance.random() < 0.005) * 100 * MILLISECOND
            at_ns, values = max(at_ns, stamp_ns + round(delay_ns)), [chance.gauss(0.1, 1e-3) for _ in range(12)]
            fields = (tuple(values[:3]), tuple(values[3:6])) if kind is ImuSample else (ROBOT.joint_names, values)
            stream.append((kind(stamp_ns, *fields), at_ns))
    return sorted(stream, key=lambda item: item[1])


def mischief(chance):
    kind = chance.choice((*BOTH, BOTH))
    modulus_ns = chance.choice((SECOND, 2**31, 2**32))
    return [
        faults.restamped(kind, lambda _: chance.gauss(0.0, 0.003)),
        faults.bursts(chance.uniform(0.005, 0.15), kind),
        faults.coarse_stamps(chance.uniform(0.001, 0.03)),
        faults.shuffled(chance.random() / 2, chance.uniform(0.001, 0.05)),
        faults.changed(kind, lambda _: None, share=0.3 * chance.random()),
        faults.gap(kind, chance.uniform(0.0, 3.0), chance.uniform(0.05, 1.0)),
        faults.stepped(kind, chance.choice((-1, 1)) * 10 ** chance.uniform(-2, 4), chance.uniform(0.0, 3.0)),
        faults.changed(kind, lambda sample: sample._replace(stamp_ns=sample.stamp_ns % modulus_ns)),
    ]


def items_of(stream, batch=10**6, output_rate=1000.0):
    intake = Intake(Parameters(output_rate=output_rate), ROBOT, EventLog(lambda notice: None))
    items = [item for start in range(0, len(stream), batch) for item in intake.add(stream[start : start + batch])]
    return [*items, *intake.finish()]


def assert_time_rises(items):
    newest = {}
    for item in items:
        if isinstance(item, Restart):
            newest.clear()
        else:
            assert item.stamp_ns > newest.get(type(item), -np.inf)
            newest[type(item)] = item.stamp_ns


@pytest.mark.parametrize("seed", range(6))
def test_a_clean_stream_is_left_unchanged(seed):
    stream = sound_stream(random.Random(seed))
    passed = [item for item in items_of(stream) if not isinstance(item, Frame)]
    assert passed == [sample for sample, _ in stream if isinstance(sample, ImuSample)]


@pytest.mark.parametrize("seed", range(24))
def test_time_never_runs_back(seed):
    chance = random.Random(seed)
    items = items_of(faults.together(*chance.sample(mischief(chance), 3))(sound_stream(chance)))
    assert_time_rises(items)
    assert sum(isinstance(item, ImuSample) for item in items) > 50


@pytest.mark.parametrize("seed", range(12))
def test_nor_does_it_by_ticks(seed):
    chance, stream, tick, at_ns = random.Random(seed), [], 2**32 - 500, START_NS
    step, period_ns = chance.choice((0, 1, 4, 4000)), chance.uniform(1, 10) * MILLISECOND
    for count in range(1000):
        lost = chance.choices((0, 1, 200), (980, 19, 1))[0]
        tick += step * (1 + lost) + (chance.random() < 0.003) * chance.randrange(-(10**5), 10**5)
        at_ns += round((1 + lost) * period_ns + (chance.random() < 0.002) * chance.uniform(-2, 2) * SECOND)
        imu = ImuSample(0, (0.0, 0.0, 9.8), (1e-4 * count,) * 3)
        joints = JointSample(0, ROBOT.joint_names, [0.1 + 1e-4 * count] * 12)
        stream.append((Unstamped(imu, joints, tick % 2**32), at_ns + round(chance.expovariate(1 / MILLISECOND))))
    items = items_of(stream)
    assert_time_rises(items)
    assert sum(isinstance(item, ImuSample) for item in items) > 500


@pytest.mark.parametrize("seed", range(6))
def test_frames_do_not_depend_on_how_samples_are_batched(seed):
    chance = random.Random(seed)
    stream = faults.together(*chance.sample(mischief(chance), 2))(sound_stream(chance, 2.0))
    whole, single = (
        [(item.stamp_ns, *item.velocity_delta, *item.joint_positions) for item in items if isinstance(item, Frame)]
        for items in (items_of(stream, batch, output_rate=50.0) for batch in (10**6, 1))
    )
    assert whole == single


def test_nor_do_the_poses_while_a_lag_goes_into_the_clock():
    stream, together, apart = faults.shifted(JointSample, 0.06)(walk_stream()[:1400]), odometry_for(), odometry_for()
    poses = [each.position.tolist() for item in stream for each in apart.add([item])]
    assert [each.position.tolist() for each in together.add(stream)] == poses
    assert together.status().joint_clock_drift_s > 0.001
