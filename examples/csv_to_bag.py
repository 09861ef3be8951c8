"""Turns a policy's CSV log into a ROS 2 bag with /imu/data and /joint_states. It needs no ROS.

The log needs the sensors' own values, not the policy's scaled observations. A joint's columns are given as a pattern,
whose * stands for the joint's name in the URDF or for its index. Indices need the parameter joint_names in `replay`.
"""

import argparse
import csv
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from focus_odometry.errors import FocusError, suggest
from focus_odometry.recordings.bags.writing import END_OF_STAMPS_NS, STORE, geometry, header, new_bag

NANOSECONDS_PER = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# In seconds: 10 kHz and 10 Hz. A step beyond them means that the unit of time is wrong.
SHORTEST_STEP, LONGEST_STEP = 1e-4, 0.1


def read_rows(path: Path, time_column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line's number. The header is the first line that names the time."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        names, delimiter = [], ","
        for number, line in enumerate(file, start=1):
            if not names:
                for delimiter in ",;\t| ":
                    cells = split(line.lstrip("#% "), delimiter)
                    # A title may mention the time too, but has fewer columns than the IMU alone.
                    if time_column.lower() in map(str.lower, cells) and len(cells) > 6:
                        names = cells
                        break
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise FocusError(f"The header has two columns '{twice[0]}'. Rename one.")
            elif line.startswith("#") or not any(cells := split(line, delimiter)) or cells == names:
                continue
            elif line.endswith(("-", "+", "e")):  # The file ends inside a number.
                break
            elif len(cells) >= len(names) - names[-1:].count("") and not any(cells[len(names) :]):
                # Beside another delimiter, a comma is a decimal comma.
                cells = cells if delimiter == "," else [cell.replace(",", ".") for cell in cells]
                yield number, dict(zip(names, cells, strict=False))
            elif line.endswith("\n"):  # A logger that was killed leaves half of its last line, which is skipped.
                raise FocusError(f"Line {number} has {len(cells)} values, but the header has {len(names)}.")
    if not names:
        raise FocusError(f"No header has a column '{time_column}'. Name it with --time, and save the log as UTF-8.")


def split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True))]


def find_joints(names: list[str], pattern: str) -> list[str]:
    """What the * stands for. q_* also fits q_target_knee and a quaternion's q_w, which are left out."""
    start, star, end = map(re.escape, pattern.partition("*"))
    joints = [match[1] for name in names if star and (match := re.fullmatch(f"{start}(.+){end}", name, re.I))]
    if not joints:
        raise FocusError(f"No column fits '{pattern}'. Give a pattern such as 'q_*'. The columns: {', '.join(names)}")
    suffixes = tuple(f"_{joint}" for joint in joints)
    named = [joint for joint in joints if not joint.endswith(suffixes) and joint.lower() not in tuple("wxyz")]
    return sorted(filter(str.isdecimal, joints), key=int) or named or joints


def cell(row: dict[str, str], column: str) -> str:
    """The name may differ in case."""
    name = column if column in row else next((each for each in row if each.lower() == column.lower()), None)
    if name is None:
        raise FocusError(f"There is no column '{column}'. {suggest(column, row)}")
    return row[name]


def values(row: dict[str, str], columns: list[str]) -> np.ndarray:
    return np.array([float(cell(row, column) or "nan") for column in columns])


def convert(options: argparse.Namespace) -> int:
    """Returns the number of rows. The bag appears only if all of them could be read."""
    stamps_ns, joints, unknown = [], [], np.zeros(9)
    with new_bag(options.bag, "csv_to_bag", {}) as (_, write):
        for number, row in read_rows(options.log, options.time):
            joints = joints or find_joints(list(row), options.positions)
            try:
                stamp_ns = int(Decimal(cell(row, options.time)) * NANOSECONDS_PER[options.time_unit])
                w, x, y, z = values(row, options.quaternion) if options.quaternion else (1.0, 0.0, 0.0, 0.0)
                gyro, accel = (geometry("Vector3", *values(row, each)) for each in (options.gyro, options.accel))
                states = [
                    values(row, [pattern.replace("*", joint) for joint in joints] if pattern else [])
                    for pattern in (options.positions, options.velocities, options.efforts)
                ]
            except (ValueError, ArithmeticError):
                raise FocusError(f"Line {number} has a time or a reading that is not one plain number.") from None
            if not (stamps_ns[-1] if stamps_ns else 0) <= stamp_ns < END_OF_STAMPS_NS:
                raise FocusError(f"The time goes back or is too large in line {number}. Keep one run; see --time-unit.")
            stamps_ns.append(stamp_ns)
            # A first covariance of -1 says that there is no orientation.
            orientation = geometry("Quaternion", x, y, z, w), unknown if options.quaternion else -np.eye(9)[0]
            imu = STORE.types["sensor_msgs/msg/Imu"](header(stamp_ns, ""), *orientation, gyro, unknown, accel, unknown)
            names = [] if joints[0].isdecimal() else joints
            write(stamp_ns, "/imu/data", imu)
            write(stamp_ns, "/joint_states", STORE.types["sensor_msgs/msg/JointState"](imu.header, names, *states))
        if len(stamps_ns) < 2:
            raise FocusError("The log has fewer than two rows under its header.")
        step = float(np.median(np.diff(stamps_ns))) * 1e-9
        if not SHORTEST_STEP <= step <= LONGEST_STEP:
            raise FocusError(f"The rows are {step:g} s apart. Check --time and --time-unit.")
    return len(stamps_ns)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a CSV file with a header and one row for each sample")
    parser.add_argument("bag", type=Path, help="the folder to write")
    parser.add_argument("--time", default="time", metavar="COLUMN", help="default: time")
    parser.add_argument("--time-unit", default="s", choices=NANOSECONDS_PER, help="default: s")
    parser.add_argument("--accel", nargs=3, required=True, metavar=("X", "Y", "Z"), help="the accelerometer's columns")
    parser.add_argument("--gyro", nargs=3, required=True, metavar=("X", "Y", "Z"), help="the gyro's columns")
    parser.add_argument("--quaternion", nargs=4, metavar=("W", "X", "Y", "Z"), help="the IMU's orientation, w first")
    parser.add_argument("--positions", required=True, metavar="PATTERN", help="the joints' angles, such as 'q_*'")
    parser.add_argument("--velocities", metavar="PATTERN", help="such as 'dq_*'")
    parser.add_argument("--efforts", metavar="PATTERN", help="such as 'tau_*'")
    options = parser.parse_args(arguments)
    try:
        print(f"Wrote {convert(options)} rows to {options.bag}")
    except (FocusError, OSError, csv.Error) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
