"""The options with which a command reads a reference trajectory."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from focus_odometry.errors import FocusError

if TYPE_CHECKING:
    from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
    from focus_odometry.recordings.trajectories.trajectory import Trajectory

# Each is --reference-NAME, with its value's name and its help.
OPTIONS = {
    "topic": ("TOPIC", "The reference's topic, if its bag has several with poses."),
    "frame": ("NAME", "The TF frame to follow, or the rigid body of a Motive export."),
    "world": ("FRAME", "The fixed TF frame.  [default: the root]"),
    "columns": ("NAMES", "The reference's columns, with - for one to skip: -,time_ms,x_mm,y_mm,z_mm,qw,qx,qy,qz."),
    "up": ("y|z", "The reference's vertical axis.  [default: z; y for Motive]"),
    "clock_offset": ("SECONDS|auto", "Added to the reference's times to bring them to the estimate's clock."),
    "offset": ("'X Y Z'|auto", "Where the tracked point is in the base frame, in metres."),
}


@dataclass(frozen=True)
class ReferenceOptions:
    topic: str | None = None
    frame: str | None = None
    world: str | None = None
    columns: str | None = None
    up: str | None = None
    clock_offset: str | None = None
    offset: str | None = None

    @property
    def are_given(self) -> bool:
        return any(vars(self).values())

    @property
    def name_a_part_of_a_bag(self) -> bool:
        """Then the bag that is replayed is the reference, unless another is given."""
        return bool(self.topic or self.frame or self.world)

    def read(self, path: Path) -> "Trajectory":
        """The reference as it was recorded. Its offsets are not taken out yet."""
        from focus_odometry.recordings.trajectories.file import read_selection
        from focus_odometry.recordings.trajectories.selection import Selection

        up = self.up and self.up.lower()
        if up not in (None, "y", "z"):
            raise FocusError(f"--reference-up must be y or z, not '{self.up}'.")
        return read_selection(path, Selection(self.topic, self.frame, self.world, self.columns, up))

    def offsets(self) -> "ReferenceOffsets":
        from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
        from focus_odometry.parameters import MAX_CLOCK_OFFSET, checked_number, checked_origin

        clock, markers = self.clock_offset or "0", self.offset or "0 0 0"
        point = () if markers == "auto" else tuple(map(float, checked_origin("--reference-offset", markers).split()))
        if markers != "auto" and len(point) != 3:
            raise FocusError(f"--reference-offset must be 'X Y Z' in metres, or auto, not '{markers}'.")
        limits = -MAX_CLOCK_OFFSET, MAX_CLOCK_OFFSET
        seconds = math.nan if clock == "auto" else checked_number("--reference-clock-offset", clock, *limits)
        return ReferenceOffsets("auto" if clock == "auto" else seconds, point or "auto")


def reference_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options to a command, which gets them as one argument, `reading`."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = ReferenceOptions(**{name: arguments.pop(f"reference_{name}") for name in OPTIONS})
        command(**arguments, reading=reading)

    decorated: Callable[..., None] = with_reading
    for name, (metavar, text) in reversed(OPTIONS.items()):
        decorated = click.option(f"--reference-{name.replace('_', '-')}", metavar=metavar, help=text)(decorated)
    return decorated
