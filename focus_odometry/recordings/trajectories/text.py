"""Reading a trajectory from a TUM or CSV file."""

import csv
import dataclasses
import itertools
import logging
import math
import re
import unicodedata
from array import array
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.cleaning import clean_trajectory
from focus_odometry.recordings.trajectories.columns import UNNAMED, Columns, named_columns
from focus_odometry.recordings.trajectories.motive import is_motive, motive_columns, motive_up
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.trajectory import Trajectory

COMMENT_MARKS = ("#", "%", "//")
NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
NOT_FINITE = {"nan", "nat", "inf", "infinity"}
# Titles and headers take up no more lines than this; nor is any row of poses longer.
MOST_HEADER_LINES = 200
LONGEST_LINE = 100_000
# Seconds since 1970 from 1998 to 2096, and the longest usual time between poses.
EPOCH_SECONDS = (9e8, 4e9)
LONGEST_PERIOD = 60.0
# Whole stamps this far apart are nanoseconds; down to the second figure they may as well be milli- or microseconds.
NANOSECOND_STEP = 1e6
AMBIGUOUS_STEP = 2.0

Line = tuple[int, str]


def read_text_trajectory(path: Path, selection: Selection | None = None) -> Trajectory:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = enumerate(map(_plain, iter(lambda: file.readline(LONGEST_LINE), "")), start=1)
            filled = ((number, line) for number, line in lines if line.strip(' \t,;"'))
            return _read(filled, selection or Selection())
    except OSError as error:
        raise FocusError(f"Cannot read {path}: {error.strerror}.") from None
    except (FocusError, csv.Error) as error:
        raise FocusError(f"{path}: {error}") from None


def _read(lines: Iterator[Line], selection: Selection) -> Trajectory:
    preamble, first_row = _find_first_row(lines)
    delimiter = _delimiter(first_row[1])
    # While Motive sees nothing, its rows have only a frame and a time.
    header = [_cells(line, delimiter) for _, line in preamble if not _starts_with_a_number(line)]
    from_motive = is_motive(header)
    if selection.frame and not from_motive:
        raise FocusError(f"this is no Motive export, so it has no bodies. Leave out {selection.option('frame')}.")
    if selection.columns:
        columns = _given_columns(selection.columns, selection.option("columns"))
    else:
        columns = (
            motive_columns(header, selection) if from_motive else _columns(preamble, first_row, delimiter, selection)
        )
    trajectory = _read_rows(lines, preamble, first_row, columns)
    return trajectory.with_z_up(selection.up or (motive_up(trajectory) if from_motive else "z"))


def _given_columns(names: str, option: str) -> Columns:
    columns = named_columns([name.strip() for name in names.split("," if "," in names else None)])
    if columns is None:
        raise FocusError(f"{option} must name time, x, y and z, and may name qx, qy, qz and qw. Call any other -.")
    return columns


def _read_rows(lines: Iterator[Line], preamble: list[Line], first_row: Line, columns: Columns) -> Trajectory:
    delimiter = _delimiter(first_row[1])
    headers = {line for _, line in preamble}
    # Times are kept from the first one on, since a double cannot hold nanoseconds since 1970.
    first_cells = _cells(first_row[1], delimiter)
    width = len(first_cells)
    start, timeless = None, 0
    offsets, poses, numbers = array("d"), array("d"), array("q")
    for number, line in itertools.chain([first_row], lines):
        if line.lstrip().startswith(COMMENT_MARKS) or line in headers:
            continue
        time, pose = _parse_row(number, _cells(line, delimiter), columns, width)
        if time is None:
            timeless += 1
            continue
        start = time if start is None else start
        offsets.append(float(time - start))
        poses.extend(pose)
        numbers.append(number)
    if start is None:
        raise FocusError("no row has a time.")
    if timeless:
        logging.getLogger("focus_odometry").warning("warning: %d row(s) without a time were dropped.", timeless)
    rows = np.array(poses).reshape(len(offsets), -1)
    rows[:, :3] *= columns.metres_per_unit
    stamps_ns = _stamps_ns(start, np.array(offsets), columns.nanoseconds_per_unit)
    is_empty = np.isnan(rows[:, 3:]).all(axis=0)
    if is_empty.any() and not is_empty.all():
        raise FocusError(f"the quaternion has values, but no q{'xyzw'[is_empty.argmax()]}. Give all four, or none.")
    quaternions = rows[:, 3:] if rows.shape[1] > 3 else np.zeros((len(rows), 4))
    return clean_trajectory(Trajectory(stamps_ns, rows[:, :3], quaternions), lambda row: f"line {numbers[row]}")


def _find_first_row(lines: Iterator[Line]) -> tuple[list[Line], Line]:
    """The lines before the first one that is mostly numbers, and that one."""
    preamble: list[Line] = []
    is_in_header = False
    for number, line in lines:
        if "\0" in line:
            raise FocusError("this is neither a bag nor UTF-8 text. Save it as UTF-8.")
        # Motive's header has a row of numbers, the bodies' IDs.
        is_in_header = line.count("Rigid Body") >= 3 or (is_in_header and not _starts_with_a_number(line))
        if not is_in_header and not line.lstrip().startswith(COMMENT_MARKS):
            cells = [cell for cell in _cells(line, _delimiter(line)) if cell]
            count = _count_numbers(cells)
            numbers_the_columns = cells == [str(column) for column in range(len(cells))]
            if count >= 3 and 2 * count >= len(cells) and not numbers_the_columns:
                return preamble, (number, line)
        preamble = [*preamble[-MOST_HEADER_LINES:], (number, line)]
    raise FocusError("no line is a pose. Each needs a time, x, y and z, and may have qx, qy, qz and qw.")


def _starts_with_a_number(line: str) -> bool:
    return bool(NUMBER.match(line.lstrip('\t"')))


def _plain(line: str) -> str:
    """Text that was pasted from a document has its own minus signs, spaces and digits."""
    return (line if line.isascii() else unicodedata.normalize("NFKC", line).replace("\u2212", "-")).strip(" \n")


def _delimiter(line: str) -> str | None:
    """The one that cuts the line into the most numbers; None for white space.

    Commas come late, since among other delimiters they are decimal commas. Runs of tabs only line columns up.
    """
    marks = [mark for mark in ";\t|," if mark in line.partition(" #")[0] and (mark != "\t" or "\t\t" not in line)]
    return max([*marks, None], key=lambda mark: _count_numbers(_cells(line, mark)))


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _cells(line: str, delimiter: str | None) -> list[str]:
    line = line.partition(" #")[0]
    if delimiter is None:
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _columns(preamble: list[Line], first_row: Line, delimiter: str | None, selection: Selection) -> Columns:
    """By the nearest header that fits the rows, else as TUM."""
    cells = _cells(first_row[1], delimiter)
    width = _filled_width(cells)
    option = selection.option("columns")
    for number, line in reversed(preamble):
        header = _header_cells(line, delimiter)
        fits = width <= len(header) and _filled_width(header) <= len(cells)
        is_comment = line.startswith(COMMENT_MARKS)
        try:
            columns = named_columns(header)
        except FocusError as error:
            if fits:
                raise FocusError(f"line {number}: {error} Or name the columns with {option}.") from None
            continue
        if columns and fits:
            return _with_units_row(columns, preamble[-1][1], delimiter)
        # Prose may mention the columns, but what contradicts TUM must not be passed over.
        if columns and not columns.is_like_tum():
            raise FocusError(f"line {number} names {len(header)} columns, but line {first_row[0]} has {len(cells)}.")
        if delimiter and fits and not is_comment and sum(name[:1].isalpha() for name in header) == width:
            raise FocusError(f"line {number} does not name a position. Call its columns x, y and z, or use {option}.")
    if width not in UNNAMED:
        raise FocusError(
            f"line {first_row[0]} has {width} values, and no header names them. "
            f"Give 'time x y z qx qy qz qw' as in TUM, or those names in a header or with {option}."
        )
    return UNNAMED[width]


def _filled_width(cells: list[str]) -> int:
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _header_cells(line: str, delimiter: str | None) -> list[str]:
    text = line.lstrip("#% ").removeprefix("//")
    if delimiter is None:
        # A label such as `columns:` is no column, and nor is a unit after a space.
        text = re.sub(r"\s+(?=[\[(])", "", text.rpartition(": ")[2])
    return _cells(text, delimiter if delimiter and delimiter in text else _delimiter(text))


def _with_units_row(columns: Columns, line: str, delimiter: str | None) -> Columns:
    """Motion capture exports often give the units in a row of their own, under the names."""
    units = _cells(line, delimiter)
    if len(units) <= max(columns.time, *columns.pose[:3]):
        return columns
    names = [
        f"{name} {units[column]}" for name, column in zip(("time", *"xyz"), (columns.time, *columns.pose), strict=False)
    ]
    stated = named_columns(names) if all(len(unit.strip("[]()")) <= 2 for unit in units) else None
    if stated is None:
        return columns
    return dataclasses.replace(
        columns,
        nanoseconds_per_unit=columns.nanoseconds_per_unit or stated.nanoseconds_per_unit,
        metres_per_unit=min(columns.metres_per_unit, stated.metres_per_unit),
    )


def _parse_row(number: int, cells: list[str], columns: Columns, width: int) -> tuple[Decimal | None, list[float]]:
    """The time is None if it is missing."""
    if any(cells[width:]) or len(cells) <= max(columns.time, *columns.pose):
        raise FocusError(f"line {number} has {len(cells)} values, where the first pose has {width}.")
    times = [cells[column] for column in (columns.time, columns.nanoseconds) if column is not None]
    if any(time.lower() in MISSING or time.lower().lstrip("+-") in NOT_FINITE for time in times):
        return None, []
    cell = cells[columns.time]
    try:
        time = Decimal(cell.replace(",", "."))
        if not math.isfinite(time):
            raise ValueError
        if columns.nanoseconds is not None:
            cell = cells[columns.nanoseconds]
            rest = Decimal(cell).scaleb(-9)
            # Some files give the whole time twice, once in each unit.
            time = rest if rest >= 1 else int(time) + rest
        pose = []
        for column in columns.pose:
            cell = cells[column]
            pose.append(math.nan if cell.lower() in MISSING else float(cell.replace(",", ".")))
    except (ArithmeticError, ValueError):
        raise FocusError(f"line {number} has {cell[:40]!r} where it needs a plain number.") from None
    return time, pose


def _stamps_ns(start: Decimal, offsets: Array, nanoseconds_per_unit: int | None) -> Array:
    unit = nanoseconds_per_unit or _guess_unit(float(start), offsets)
    if not (abs(float(start)) + np.abs(offsets).max()) * unit < 2**63:
        raise FocusError("the times are too large for their unit. Name the time column 'time_s' or 'time_ns'.")
    return np.asarray(int(start * unit) + np.rint(offsets * unit).astype(np.int64))


def _guess_unit(start: float, offsets: Array) -> int:
    """Nanoseconds per unit, from the stamps' size and spacing."""
    step = float(np.median(np.abs(np.diff(offsets)))) if len(offsets) > 1 else 0.0
    for unit in (10**9, 10**6, 10**3, 1):
        middle = (start + float(np.median(offsets))) * unit * 1e-9
        if EPOCH_SECONDS[0] < middle < EPOCH_SECONDS[1] and step * unit * 1e-9 <= LONGEST_PERIOD:
            return unit
    if step >= NANOSECOND_STEP:
        return 1
    if step > AMBIGUOUS_STEP:
        raise FocusError(
            f"the times are {step:g} apart, in an unknown unit. "
            "Name the time column 'time_s', 'time_ms', 'time_us' or 'time_ns' in a header."
        )
    return 10**9
