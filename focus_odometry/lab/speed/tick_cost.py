"""A control loop's tick through the library: both samples in, and the present estimate out."""

import gc
import time

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.lab.speed.step_cost import IMU_RATE, SECONDS, START_NS, paper_network
from focus_odometry.markdown import markdown_table
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.endless_walk import EndlessWalk

ROUNDS = 3
YARDSTICK_RUNS = 200


def tick_table(seconds: float | None) -> str:
    samples = list(EndlessWalk(IMU_RATE, IMU_RATE).episode(seconds or SECONDS, START_NS).samples())
    network, networks, rounds = paper_network(), [], []
    # The benchmark's own samples are not for the collector to walk.
    gc.freeze()
    for _ in range(ROUNDS):
        rounds.append(_round(samples))
        for _ in range(YARDSTICK_RUNS):
            started = time.thread_time()
            network()
            networks.append(time.thread_time() - started)
    gc.unfreeze()
    ticks, reads = np.transpose(rounds, (2, 0, 1))
    settled = ticks[:, min(IMU_RATE, ticks.shape[1] // 2) :]
    times = {
        "the paper's network": np.median(networks),
        "a tick: mean (target: 0.13)": ticks.mean(),
        "a tick: 99.9th percentile after the first second (target: 2)": np.percentile(settled, 99.9),
        f"a tick: the worst, each at its best of {ROUNDS} runs": ticks.min(axis=0).max(),
        "a tick: the worst of the median run": np.median(ticks.max(axis=1)),
        "`latest()`: mean": reads.mean(),
    }
    rows = [[name, f"{1e6 * each:.0f}", f"**{each / np.median(networks):.3f}**"] for name, each in times.items()]
    return markdown_table(f"CPU time of {ticks.shape[1]:,} ticks at {IMU_RATE} Hz", ("", "µs", "ratio"), rows)


def _round(samples: list[ImuSample | JointSample]) -> Array:
    odometry, times = Odometry(Parameters()), np.zeros((len(samples) // 2, 2))
    for row, imu, joints in zip(times, samples[::2], samples[1::2], strict=False):
        started = time.thread_time()
        odometry.add(((imu, imu.stamp_ns), (joints, joints.stamp_ns)))
        fed = time.thread_time()
        odometry.latest()
        row[:] = (read := time.thread_time()) - started, read - fed
    return times
