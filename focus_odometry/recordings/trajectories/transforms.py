"""Reading a frame's trajectory from a bag's TF tree."""

import logging
from array import array
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.trajectories.cleaning import clean_trajectory
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.trajectory import Trajectory, drop_outs

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

_LOG = logging.getLogger(__name__)


@dataclass
class _Edge:
    is_static: bool
    stamps_ns: "array[int]" = field(default_factory=lambda: array("q"))
    poses: "array[float]" = field(default_factory=lambda: array("d"))


# By parent and child.
Edges = dict[tuple[str, str], _Edge]


def read_transforms(bag: Bag, topic: str | None, selection: Selection) -> Trajectory:
    """`topic` takes the place of /tf. Static transforms are read in any case."""
    topics = [each for each in bag.topics_of(TF_TYPES) if topic in (None, each) or each.endswith("_static")]
    edges: Edges = {}
    for source, received_ns, message in bag.messages(topics):
        for each in message.transforms:
            ends = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
            edge = edges.get(ends) or edges.setdefault(ends, _Edge(source.endswith("_static")))
            point, turn = each.transform.translation, each.transform.rotation
            edge.stamps_ns.append(stamp_ns(each) or received_ns)
            edge.poses.extend((point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w))
    if all(edge.is_static for edge in edges.values()):
        raise FocusError(f"{bag.path} has no transforms that change. Its topics: {', '.join(sorted(bag.topics))}")
    frame = (selection.frame or _only_moving_body(edges, selection)).lstrip("/")
    steps = _steps(edges, frame, selection.world and selection.world.lstrip("/"), selection)
    if all(edges[ends].is_static for ends, _ in steps):
        raise FocusError(f"'{frame}' does not move in TF. Set {selection.option('frame')} to the tracked body.")
    if not selection.world:
        _LOG.warning("Reading the frame '%s' in '%s' from the TF of %s.", frame, steps[0][0][0], bag.path)
    return _composed([(_trajectory(edges, ends), edges[ends].is_static, is_inverse) for ends, is_inverse in steps])


def _only_moving_body(edges: Edges, selection: Selection) -> str:
    """The frame that moves in a fixed one. A robot's links move in another that moves."""
    moving = [ends for ends, edge in edges.items() if not edge.is_static]
    bodies = sorted({child for parent, child in moving if all(edges[up].is_static for up in _to_root(edges, parent))})
    if len(bodies) != 1:
        raise FocusError(f"Several frames move in TF. Choose one with {selection.option('frame')}: {', '.join(bodies)}")
    return bodies[0]


def _to_root(edges: Edges, frame: str, world: str | None = None) -> list[tuple[str, str]]:
    """Where a frame has two parents, as from motion capture and from odometry, the way to `world` is taken."""
    ways: dict[str, list[tuple[str, str]]] = {frame: []}
    reached = [frame]
    for child in reached:
        for ends in edges:
            if ends[1] == child and ends[0] not in ways:
                ways[ends[0]] = [*ways[child], ends]
                reached.append(ends[0])
    return ways.get(world or "", ways[reached[-1]])


def _steps(edges: Edges, frame: str, world: str | None, selection: Selection) -> list[tuple[tuple[str, str], bool]]:
    """The edges from the world to the frame, and whether each is passed from child to parent."""
    frames = sorted({name for ends in edges for name in ends})
    for name in (frame, world or frame):
        if name not in frames:
            raise FocusError(f"The bag's TF has no frame '{name}'. {suggest(name, frames)}")
    down = _to_root(edges, frame, world)
    for child in () if world else (frame, *(parent for parent, _ in down)):
        if len(parents := [ends[0] for ends in edges if ends[1] == child]) > 1:
            listed = ", ".join(parents)
            raise FocusError(f"'{child}' has several parents in TF. Choose with {selection.option('world')}: {listed}")
    top = down[-1][0] if down else frame
    up = _to_root(edges, world, top) if world else []
    if world and top != (up[-1][0] if up else world):
        raise FocusError(f"No transforms connect '{world}' and '{frame}'. Check {selection.option('world')}.")
    return [(ends, True) for ends in up if ends not in down] + [(ends, False) for ends in down[::-1] if ends not in up]


def _trajectory(edges: Edges, ends: tuple[str, str]) -> Trajectory:
    latest = slice(-1 if edges[ends].is_static else 0, None)
    rows = np.array(edges[ends].poses).reshape(-1, 7)[latest]
    raw = Trajectory(np.array(edges[ends].stamps_ns)[latest], rows[:, :3], rows[:, 3:])
    try:
        return clean_trajectory(raw, lambda row: f"transform {row + 1}")
    except FocusError as error:
        raise FocusError(f"TF from '{ends[0]}' to '{ends[1]}': {error}") from None


def _composed(steps: list[tuple[Trajectory, bool, bool]]) -> Trajectory:
    """At the stamps of the densest, where no other has a drop-out. Each is static or not, and inverse or not."""
    moving = [step.stamps_ns for step, is_static, _ in steps if not is_static]
    stamps_ns = max(moving, key=len)
    for others in moving:
        is_gap = np.r_[True, drop_outs(others) if len(others) > 1 else [], True].astype(bool)
        stamps_ns = stamps_ns[~is_gap[np.searchsorted(others, stamps_ns)] | np.isin(stamps_ns, others)]
    if not len(stamps_ns):
        raise FocusError("The transforms between these frames have no time in common. Are they on one clock?")
    positions, rotations = np.zeros((len(stamps_ns), 3)), Rotation.identity(len(stamps_ns))
    for step, _, is_inverse in steps:
        position, rotation = _at(step, stamps_ns)
        if is_inverse:
            position, rotation = -rotation.inv().apply(position), rotation.inv()
        positions, rotations = positions + rotations.apply(position), rotations * rotation
    return Trajectory(stamps_ns, positions, rotations.as_quat())


def _at(step: Trajectory, stamps_ns: Array) -> tuple[Array, Rotation]:
    if len(step.stamps_ns) == 1:
        return step.positions[0], Rotation.from_quat(step.orientations_xyzw[0])
    known, wanted = ((each - stamps_ns[0]) * 1e-9 for each in (step.stamps_ns, stamps_ns))
    positions = np.column_stack([np.interp(wanted, known, column) for column in step.positions.T])
    return positions, Slerp(known, Rotation.from_quat(step.orientations_xyzw))(wanted)
