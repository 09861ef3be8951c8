"""`replay` as a whole process: beside decoding alone, and on a long bag beside a short one."""

from operator import attrgetter
from pathlib import Path

from tqdm import tqdm

from focus_odometry.lab.speed.processes import Cost, cost_of, scratch_folder
from focus_odometry.lab.speed.step_cost import IMU_RATE, JOINT_RATE, START_NS
from focus_odometry.markdown import markdown_table
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.bag import write_episode_bag
from focus_odometry.recordings.episodes.endless_walk import EndlessWalk

BAG_SECONDS = 300.0
RATES = ((IMU_RATE, JOINT_RATE), (1000, 1000))
ROUNDS = 3
# Enough for the input to pass its first checks, so that nearly all of the time is start-up.
SHORTEST_SECONDS = 3.0
LONG_SECONDS = 3600.0
LENGTH_FACTOR = 10
HEADER = ("", "CPU, s", "wall, s", "peak memory, MB")


def replay_table(seconds: float | None) -> str:
    seconds, rows = seconds or BAG_SECONDS, []
    with scratch_folder() as folder:
        for rates in tqdm(RATES, desc="Timing replay", leave=False, disable=None):
            bag = _write_bag(folder / f"bag{rates[0]}", seconds, rates)
            rounds = [(_replay(bag), _decode(bag)) for _ in range(ROUNDS)]
            replay, decode = (min(costs, key=attrgetter("cpu_seconds")) for costs in zip(*rounds, strict=True))
            rows.append(_row(f"`replay`, IMU at {rates[0]} Hz and joints at {rates[1]} Hz", replay))
            rows += _beside_decoding(replay, decode)
        start_up = _replay(_write_bag(folder / "shortest", SHORTEST_SECONDS))
    rows.append(_row(f"start-up: `replay` of {SHORTEST_SECONDS:g} s", start_up))
    return markdown_table(f"Replay of {seconds:g} s, best of {ROUNDS}", HEADER, rows)


def scaling_table(seconds: float | None) -> str:
    long_seconds = seconds or LONG_SECONDS
    short_seconds = max(long_seconds / LENGTH_FACTOR, SHORTEST_SECONDS)
    with scratch_folder() as folder:
        lengths = tqdm((short_seconds, long_seconds), desc="Writing bags", leave=False, disable=None)
        short_bag, long_bag = (_write_bag(folder / f"bag{index}", length) for index, length in enumerate(lengths))
        # The short one runs before and after, since a machine's speed drifts.
        bags = tqdm((short_bag, long_bag, short_bag), desc="Replaying", leave=False, disable=None)
        before, long, after = map(_replay, bags)
        decode = _decode(long_bag)
    short = Cost(*((first + second) / 2 for first, second in zip(before, after, strict=True)))
    rows = [
        _row(f"{short_seconds:g} s, mean of 2", short),
        _row(f"{long_seconds:g} s", long),
        _ratios("ratio (targets: time at most 11, memory 1.2)", long, short),
        *_beside_decoding(long, decode),
    ]
    return markdown_table("Replay of a long bag", HEADER, rows)


def _write_bag(path: Path, seconds: float, rates: tuple[int, int] = RATES[0]) -> Path:
    write_episode_bag(path, EndlessWalk(*rates).episode(seconds, START_NS))
    return path


def _replay(bag: Path) -> Cost:
    return cost_of("focus_odometry", "replay", bag, "--output", bag.with_suffix(".tum"))


def _decode(bag: Path) -> Cost:
    defaults = Parameters()
    return cost_of(f"{__package__}.decode_only", bag, defaults.imu_topic, defaults.joint_states_topic)


def _beside_decoding(replay: Cost, decode: Cost) -> list[list[str]]:
    return [_row("only decoding it, with rosbags", decode), _ratios("ratio (target: at most 3.5)", replay, decode)]


def _row(name: str, cost: Cost) -> list[str]:
    return [name, f"{cost.cpu_seconds:.2f}", f"{cost.wall_seconds:.2f}", f"{cost.peak_megabytes:.0f}"]


def _ratios(name: str, cost: Cost, beside: Cost) -> list[str]:
    return [name, *(f"**{first / second:.2f}**" for first, second in zip(cost, beside, strict=True))]
