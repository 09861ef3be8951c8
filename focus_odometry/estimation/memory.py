"""The file in which a robot keeps what it has learnt, from one launch to the next."""

import dataclasses
import hashlib
import json
import os
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.calibration import LASTING, Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import CALIBRATION_PARAMETERS, LARGEST_ANGLE, Parameters, read_text

FORMAT = "focus_odometry memory"
VERSION = 1
MOST_CHARACTERS = 100_000
SAME_PLACE = 1e-4
"""In metres, and of a rotation's elements."""
PROVING_FRAMES = 250
"""Five seconds of motion. Input that contradicts the settings is refused within about three."""


class Memory:
    def __init__(self, parameters: Parameters, robot: Robot, given: Calibration | None) -> None:
        """Raises FocusError for a file that is no memory of this robot, so that it is never overwritten."""
        self.path = Path(parameters.memory_file)
        poses = robot.poses(np.full(len(robot.joint_names), 0.3))
        shape = np.concatenate([np.ravel(part) for part in dataclasses.astuple(poses)])
        self._robot: dict[str, Any] = {
            "name": robot.description.name,
            "joints": list(robot.joint_names),
            "kinematics": shape.round(6).tolist(),
        }
        # What is learnt is only what the configured calibration and the network leave.
        configured = [getattr(parameters, name) for name in sorted(CALIBRATION_PARAMETERS)]
        model = parameters.model_path()
        self._basis = hashlib.sha256(repr(configured).encode() + (model.read_bytes() if model else b"")).hexdigest()[
            :16
        ]
        self.is_outdated = False
        self.calibration = self._recalled(given or Calibration()) or given
        """What is safe to save: at first, what was loaded."""
        self.loaded = Notice(Level.OK, f"The memory is '{self.path}'.")
        """For the log."""
        if self.is_outdated:
            text = f"The memory '{self.path}' was learnt with another calibration or model. It starts afresh."
            self.loaded = Notice(Level.WARN, text)
        self._unproven: deque[tuple[int, Calibration]] = deque()
        self._frames, self._noted = 0, self.calibration

    def describe(self) -> str:
        return self.loaded.text

    def note(self, calibration: Calibration) -> None:
        """After each frame that was accepted, and in which the legs moved."""
        self._frames += 1
        if calibration is not self._noted:
            self._unproven.append((self._frames, calibration))
            self._noted = calibration
        if self._unproven and self._unproven[0][0] < self._frames - PROVING_FRAMES:
            self.calibration = self._unproven.popleft()[1]

    def doubt(self) -> None:
        """The input has been refused, so what it taught lately is void."""
        self._unproven.clear()

    def save(self) -> None:
        """Whole or not at all. Any thread may call it. Raises FocusError."""
        calibration = self.calibration or Calibration()
        learnt = {
            name: {"value": np.asarray(getattr(calibration, name)).tolist(), "sigma": calibration.sigmas[name].tolist()}
            for name in LASTING
            if name in calibration.sigmas
        }
        content = {"format": FORMAT, "version": VERSION, "robot": self._robot, "basis": self._basis, "learnt": learnt}
        with atomic_file(self.path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(content, file, indent=1)
            # Robots are switched off at the battery.
            file.flush()
            os.fsync(file.fileno())

    def _recalled(self, given: Calibration) -> Calibration | None:
        if not os.path.exists(self.path) or not (text := read_text(self.path, MOST_CHARACTERS)).strip():
            return None
        try:
            content = json.loads(text)
            if content["format"] == FORMAT and content["version"] > VERSION:
                raise FocusError(f"The memory '{self.path}' was written by a later release. Upgrade focus_odometry.")
            self._require_same_robot(content["robot"])
            values: dict[str, Any] = {}
            sigmas = dict(given.sigmas)
            for name, entry in content["learnt"].items():
                shape = np.shape(getattr(given, LASTING[LASTING.index(name)]))
                value, sigmas[name] = (np.array(entry[key], float).reshape(shape) for key in ("value", "sigma"))
                if (
                    not (np.abs(value) < 2.0 * LARGEST_ANGLE).all()
                    or not ((sigmas[name] > 0.0) & (sigmas[name] < 1.0)).all()
                ):
                    raise ValueError(name)
                values[name] = value if shape else float(value)
            self.is_outdated = content["basis"] != self._basis
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise FocusError(
                f"'{self.path}' is not a memory, or is damaged. Remove it, or change memory_file."
            ) from None
        return None if self.is_outdated else dataclasses.replace(given, **values, sigmas=sigmas)

    def _require_same_robot(self, other: dict[str, Any]) -> None:
        ours, cure = self._robot, "Give this robot its own memory_file, or remove that one."
        if other["joints"] != ours["joints"]:
            odd = ", ".join(sorted(set(other["joints"]) ^ set(ours["joints"]))[:3]) or "their order"
            raise FocusError(f"The memory '{self.path}' is of '{other['name']}', whose joints differ: {odd}. {cure}")
        if not np.allclose(other["kinematics"], ours["kinematics"], rtol=0.0, atol=SAME_PLACE):
            raise FocusError(
                f"The memory '{self.path}' is of '{other['name']}' with another URDF or other frames. {cure}"
            )
