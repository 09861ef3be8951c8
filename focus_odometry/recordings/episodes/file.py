"""An episode as one compact NumPy archive."""

import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.recordings.episodes.episode import Episode, RobotDescription, Truth

FORMAT_VERSION = 1
TRUTH_PREFIX = "truth_"


def save_episode(path: Path, episode: Episode) -> None:
    header = {
        "version": FORMAT_VERSION,
        "robot": dataclasses.asdict(episode.robot),
        "labels": episode.labels,
        "joint_names": episode.joint_names,
    }
    arrays = {name: values for name, values in vars(episode).items() if isinstance(values, np.ndarray)}
    arrays |= {TRUTH_PREFIX + name: values for name, values in vars(episode.truth).items()}
    stored = {name: _narrow(name, values) for name, values in arrays.items()}
    stored["header"] = np.array(json.dumps(header).encode())
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **stored)  # type: ignore[arg-type, unused-ignore]


def load_episode(path: Path) -> Episode:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            if header["version"] > FORMAT_VERSION:
                raise FocusError(f"{path} was written by a later release. Upgrade focus_odometry to read it.")
            arrays = {name: _widen(archive[name]) for name in archive.files if name != "header"}
        truth = Truth(**{field.name: arrays.pop(TRUTH_PREFIX + field.name) for field in dataclasses.fields(Truth)})
        return Episode(
            robot=RobotDescription(**header["robot"]),
            labels=header["labels"],
            joint_names=tuple(header["joint_names"]),
            truth=truth,
            imu_orientations_xyzw=arrays.pop("imu_orientations_xyzw", None),
            **arrays,
        )
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise FocusError(f"{path} cannot be read as an episode ({error}).") from None


def _narrow(name: str, values: Array) -> Array:
    """Single precision is far below any sensor's noise, but not below the change in position a frame."""
    exact = values.dtype.kind != "f" or name == TRUTH_PREFIX + "positions"
    return values if exact else values.astype(np.float32)


def _widen(values: Array) -> Array:
    return values.astype(np.float64) if values.dtype.kind == "f" else values
