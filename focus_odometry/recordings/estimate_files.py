"""Writing estimates as they come: a TUM or a CSV file."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate

Write = Callable[[Estimate], None]

UPPER_TRIANGLE = np.triu_indices(6)
CSV_COLUMNS = (
    *("time", "x", "y", "z", "qx", "qy", "qz", "qw"),
    *(f"{kind}_velocity_{axis}" for kind in ("linear", "angular") for axis in "xyz"),
    *("weight_left", "weight_right"),
    *(f"{kind}_covariance_{row}{column}" for kind in ("pose", "twist") for row, column in np.transpose(UPPER_TRIANGLE)),
)
POSE_FORMAT = ("%d.%09d", *["%.6f"] * 3, *["%.9f"] * 4)
TUM_FORMAT = " ".join(POSE_FORMAT) + "\n"
# Rounded to fewer digits, a covariance may no longer be positive definite.
CSV_FORMAT = ",".join((*POSE_FORMAT, *["%.6f"] * 8, *["%.12g"] * 2 * len(UPPER_TRIANGLE[0]))) + "\n"


def text_writer(path: Path) -> AbstractContextManager[Write]:
    """The name chooses the format. The output appears only if the block succeeds."""
    suffix = path.suffix.lower()
    if suffix in (".tum", ".txt"):
        return _text_writer(path, "", lambda estimate: TUM_FORMAT % _pose(estimate))
    if suffix == ".csv":
        return _text_writer(path, ",".join(CSV_COLUMNS) + "\n", _csv_row)
    raise FocusError(f"The format of '{path}' is unknown. Use .tum, .csv, or no suffix for a bag's folder.")


@contextmanager
def _text_writer(path: Path, header: str, row: Callable[[Estimate], str]) -> Iterator[Write]:
    with atomic_file(path) as draft, draft.open("w", encoding="ascii") as file:

        def write(estimate: Estimate) -> None:
            file.write(row(estimate))

        file.write(header)
        yield write


def _pose(estimate: Estimate) -> tuple[float, ...]:
    return *divmod(estimate.stamp_ns, 10**9), *estimate.position.tolist(), *estimate.orientation_xyzw.tolist()


def _csv_row(estimate: Estimate) -> str:
    rest = (
        estimate.linear_velocity_base,
        estimate.angular_velocity_base,
        estimate.foot_weights,
        estimate.pose_covariance[UPPER_TRIANGLE],
        estimate.twist_covariance[UPPER_TRIANGLE],
    )
    return CSV_FORMAT % (*_pose(estimate), *np.concatenate(rest).tolist())
