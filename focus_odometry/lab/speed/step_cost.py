"""One step of the estimator, beside the paper's network and GTSAM's filter."""

import importlib.util
import itertools
import time
from collections.abc import Callable
from statistics import fmean, median

import numpy as np
from tqdm import tqdm

from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.methods import make_estimator
from focus_odometry.estimation.model_file import open_model
from focus_odometry.estimation.paper import joint_features
from focus_odometry.estimation.paper.inputs import PaperInputMaker
from focus_odometry.estimation.paper.network import SHIPPED_PAPER
from focus_odometry.lab.benchmark import settings
from focus_odometry.lab.benchmark.case import Case
from focus_odometry.lab.benchmark.filters import gate_weights
from focus_odometry.markdown import markdown_table
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.endless_walk import EndlessWalk

IMU_RATE, JOINT_RATE = 500, 100
START_NS = 1_700_000_000_000_000_000
SECONDS = 60.0
# The contenders take turns of this many frames, so that a change in the machine's speed hits all alike.
TURN_FRAMES = 50
PACED_SHARE = 0.05
YARDSTICK = "the paper-size network alone, on its full window"

Step = Callable[[Frame], object]
Turns = list[list[float]]
"""The CPU seconds of each step."""


def step_table(seconds: float | None) -> str:
    case = Case.from_episode(EndlessWalk(IMU_RATE, JOINT_RATE).episode(seconds or SECONDS, START_NS))
    back_to_back = _time_in_turns(_steps(case), case.frames, pause=0.0)
    paced = _time_in_turns(_steps(case), case.frames[: int(PACED_SHARE * len(case.frames))], pause=FRAME_PERIOD)
    rows = [
        [
            name,
            f"{_usual(times) * 1e6:.0f}",
            f"**{_usual(times) / _usual(back_to_back[YARDSTICK]):.2f}**",
            f"{_slowest(times):.1f}",
            f"{_usual(paced[name]) * 1e6:.0f}",
            f"{100 * _usual(paced[name]) / FRAME_PERIOD:.1f}",
        ]
        for name, times in back_to_back.items()
    ]
    header = (
        "",
        "back to back, µs",
        "ratio (default's target: at most 0.40)",
        "slowest over median (target: 4)",
        "at 50 Hz, µs",
        "% of a core",
    )
    return markdown_table("CPU time of one step", header, rows)


def paper_network() -> Callable[[], object]:
    session = open_model(SHIPPED_PAPER, joint_features.LAYOUT)
    window = {"window": np.random.default_rng(0).standard_normal(session.get_inputs()[0].shape, np.float32)}
    return lambda: session.run(None, window)


def _steps(case: Case) -> dict[str, Step]:
    default, network = Parameters().method, paper_network()
    steps: dict[str, Step] = {
        f"`{default}`, the default: FK, features, network, filter": make_estimator(default, case.robot).step,
        YARDSTICK: lambda _: network(),
        "`paper`, whole": make_estimator("paper", case.robot).step,
    }
    if importlib.util.find_spec("gtsam"):
        steps["GTSAM's invariant EKF with FK, given the contacts"] = _gtsam_step(case)
    return steps


def _gtsam_step(case: Case) -> Step:
    from focus_odometry.lab.benchmark.gtsam_peer import GtsamPeer

    peer, maker = GtsamPeer(case.inputs[0], settings.GTSAM_LOAD_NOISE), PaperInputMaker(case.robot)
    contacts = iter(gate_weights(case, settings.GTSAM_LOAD_GATE)[..., 0].tolist())
    return lambda frame: peer.step(maker.step(frame), next(contacts))


def _time_in_turns(steps: dict[str, Step], frames: list[Frame], pause: float) -> dict[str, Turns]:
    turns: dict[str, Turns] = {name: [] for name in steps}
    plan = list(itertools.product(range(0, len(frames), TURN_FRAMES), steps))
    for start, name in tqdm(plan, desc="Timing the step", leave=False, disable=None):
        turns[name].append([_time(steps[name], frame, pause) for frame in frames[start : start + TURN_FRAMES]])
    return turns


def _usual(turns: Turns) -> float:
    """The mean of the median turn."""
    return median(map(fmean, turns))


def _slowest(turns: Turns) -> float:
    """Over the median step. A turn's first step finds the caches full of another contender, and does not count."""
    times = [seconds for turn in turns for seconds in turn[1:]] or turns[0]
    return max(times) / median(times)


def _time(step: Step, frame: Frame, pause: float) -> float:
    if pause:
        time.sleep(pause)
    started = time.thread_time()
    step(frame)
    return time.thread_time() - started
