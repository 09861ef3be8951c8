"""The real node under fast input, while its publisher is killed and restarted and single topics stop."""

import numpy as np
from tqdm import tqdm

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.lab.speed.rig import read_log, running_rig
from focus_odometry.markdown import markdown_table

IMU_RATE, JOINT_RATE = 1000, 500
SECONDS = 600.0
# Each is one publisher's life: its share of the time, and the topic that it leaves out.
LIVES = ((0.25, None), (0.25, None), (0.05, "joints"), (0.2, None), (0.05, "imu"), (0.2, None))
# For the node to finish what it was sent.
DRAIN_SECONDS = 1.0


def soak_table(seconds: float | None) -> str:
    seconds, rows, expected, published = seconds or SECONDS, [], 0, 0
    with running_rig() as rig:
        node = rig.node()
        rig.wait_until(rig.hears_node)
        for number, (share, mute) in enumerate(tqdm(LIVES, desc="Soaking", leave=False, disable=None), 1):
            feeder, logs = rig.feed(IMU_RATE, JOINT_RATE, 1, *(("--mute", mute) if mute else ()))
            rig.wait_until(lambda: len(rig.odometry()))  # A short first life could end within the node's first checks.
            rig.run_for(share * seconds)
            rig.kill(feeder)
            rig.run_for(DRAIN_SECONDS)
            due = frames_with_input(read_log(logs / "imu")[:, 0], read_log(logs / "joints")[:, 0])
            came = int(np.isin(due, rig.odometry()[:, 0]).sum())
            expected, published = expected + len(due), published + came
            name = f"publisher {number}" + (f", without {mute}" if mute else "")
            rows.append([name, f"{share * seconds:g}", str(len(due)), str(came), f"{node.megabytes():.1f}"])
        steps_back = int(np.sum(np.diff(rig.odometry()[:, 0]) <= 0))
    share_published = f"{published} (**{100 * published / expected:.2f} %**; target: 99.9 %)"
    rows.append(["all", f"{seconds:g}", str(expected), share_published, ""])
    table = markdown_table(
        f"Soak: IMU at {IMU_RATE} Hz and joints at {JOINT_RATE} Hz; each publisher is killed",
        ("", "seconds", "frames with input", "published", "the node's memory at the end, MB"),
        rows,
    )
    return f"{table}\n\nStamps on /odom that did not rise: {steps_back}."


def frames_with_input(imu_ns: Array, joints_ns: Array) -> Array:
    """The stamps of the frames whose whole period both streams cover."""
    if not (len(imu_ns) and len(joints_ns)):
        return np.zeros(0, np.int64)
    earliest_ns = max(imu_ns[0], joints_ns[0]) + FRAME_PERIOD_NS
    first_ns = -(-earliest_ns // FRAME_PERIOD_NS) * FRAME_PERIOD_NS
    return np.arange(first_ns, min(imu_ns[-1], joints_ns[-1]) + 1, FRAME_PERIOD_NS)
