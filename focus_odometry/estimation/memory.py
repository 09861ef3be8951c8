"""The file in which a robot keeps what it has learnt, from one launch to the next."""

import dataclasses
import json
import math
import os
from collections import deque
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.kinematics.calibration import LASTING, Calibration
from focus_odometry.estimation.kinematics.configured_calibration import (
    configured_calibration,
    memory_basis,
    stride_basis,
)
from focus_odometry.estimation.kinematics.joint_give import TERMS
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import LARGEST_ANGLE, Method, Parameters, read_text

FORMAT = "focus_odometry memory"
VERSION = 2
MOST_CHARACTERS = 100_000
SAME_PLACE = 1e-4
"""In metres, and of a rotation's elements."""
LARGEST_EVIDENCE = 3.0
"""The strides' raw evidence has a wide prior, so a ride or a slippery floor can take it far."""
LARGEST_GUESS = 0.1
"""Of that evidence, as a first guess for another network."""
PROVING_FRAMES = 250
"""Five seconds of motion. Input that contradicts the settings is refused within about three."""
LAG_UPDATES = 12
"""The lag is kept as it is after so many updates, or ten seconds of motion. Clocks that drift apart then change it,
but they begin anew with the next launch."""
FADING = math.sqrt(2.0)
"""On the sigmas of the strides' evidence. The accelerometer errs alike in each launch of one gait, so all the earlier
launches together must count no more than one."""
PART_NAMES = {
    "joint_compliance": "the joints' compliance",
    "imu_tilt": "the IMU's mount",
    "joint_lag": "the joints' lag",
    "gyro_scale_error": "the gyro's scale",
    "stride_evidence": "the strides' errors",
    "stride_prior": "a first guess of the strides' errors",
}


class Memory:
    def __init__(self, parameters: Parameters, robot: Robot, given: Calibration | None) -> None:
        """Raises FocusError for a file that is no memory of this robot, so that it is never overwritten."""
        self.path, self._joint_names = Path(parameters.memory_file), robot.joint_names
        poses = robot.poses(np.full(len(robot.joint_names), 0.3))
        shape = np.concatenate([np.ravel(part) for part in dataclasses.astuple(poses)])
        self._heading: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "robot": {
                "name": robot.description.name,
                "joints": list(robot.joint_names),
                "kinematics": shape.round(6).tolist(),
            },
            "basis": memory_basis(parameters),
            "stride_basis": stride_basis(parameters),
        }
        self.calibration = given
        """What is safe to save: at first, what was loaded."""
        self.loaded = Notice(Level.OK, f"The memory '{self.path}' is new.")
        """What was loaded, for the log."""
        if os.path.exists(self.path) and (text := read_text(self.path, MOST_CHARACTERS)).strip():
            try:
                self._load(json.loads(text))
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
                raise FocusError(
                    f"'{self.path}' is not a memory, or is damaged. Remove it, or change memory_file."
                ) from None
        self._unproven: deque[tuple[int, Calibration]] = deque()
        self._frames = self._updates = 0
        self._noted, self._last_save = self.calibration, ""

    def describe(self) -> str:
        """For the status: what was loaded, and when this launch last saved."""
        return self.loaded.text + self._last_save

    def note(self, calibration: Calibration) -> None:
        """After each frame that was accepted, and in which the legs moved."""
        self._frames += 1
        if calibration is not self._noted:
            self._unproven.append((self._frames, calibration))
            self._noted = calibration
        if self._unproven and self._unproven[0][0] < self._frames - PROVING_FRAMES:
            self._keep(self._unproven.popleft()[1])

    def doubt(self) -> None:
        """The input has been refused, so what it taught lately is void."""
        self._unproven.clear()

    def save(self) -> None:
        """Whole or not at all. Any thread may call it. Raises FocusError."""
        calibration, now = self.calibration or Calibration(), datetime.now(timezone.utc)
        learnt = {}
        for name in LASTING:
            if name in calibration.sigmas and (name not in TERMS or calibration.joint_compliance):
                value = calibration.by_joint(name, self._joint_names) if name in TERMS else getattr(calibration, name)
                learnt[name] = {"value": np.asarray(value).tolist(), "sigma": calibration.sigmas[name].tolist()}
        content = {"saved": now.isoformat(timespec="seconds"), "peak_effort": calibration.peak_effort, "learnt": learnt}
        with atomic_file(self.path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(self._heading | content, file, indent=1)
            # Robots are switched off at the battery.
            file.flush()
            os.fsync(file.fileno())
        self._last_save = f" This launch last saved it {_when(now)}."

    def _keep(self, proven: Calibration) -> None:
        self._updates += 1
        lag = self.calibration.joint_lag if self.calibration and self._updates > LAG_UPDATES else proven.joint_lag
        sigmas = {name: FADING * sigma if name == "stride_evidence" else sigma for name, sigma in proven.sigmas.items()}
        self.calibration = dataclasses.replace(proven, joint_lag=lag, sigmas=sigmas)

    def _load(self, content: dict[str, Any]) -> None:
        if content["format"] == FORMAT and content["version"] > VERSION:
            raise FocusError(f"The memory '{self.path}' was written by a later release. Upgrade focus_odometry.")
        self._require_same_robot(content["robot"])
        values, sigmas = self._parts(content)
        if content["basis"] != self._heading["basis"]:
            text = f"The memory '{self.path}' was learnt with another calibration or model. It starts afresh."
            self.loaded = Notice(Level.WARN, text)
            return
        given = self.calibration or Calibration()
        if "imu_tilt" in values:
            values["floor_tilt"] = values["imu_tilt"] - given.imu_tilt
        if "stride_evidence" in values and content.get("stride_basis") != self._heading["stride_basis"]:
            # They are the errors of another network.
            guess, _ = values.pop("stride_evidence"), sigmas.pop("stride_evidence")
            if "stride_prior" not in given.sigmas:
                values["stride_prior"] = guess.clip(-LARGEST_GUESS, LARGEST_GUESS)
        self.calibration = dataclasses.replace(given, **values, sigmas={**given.sigmas, **sigmas})
        if content["version"] == 1:
            saved = datetime.fromtimestamp(self.path.stat().st_mtime, timezone.utc)
        else:
            saved = datetime.fromisoformat(content["saved"])
        parts = ", ".join(words for name, words in PART_NAMES.items() if name in values) or "nothing yet"
        self.loaded = Notice(Level.OK, f"Loaded the memory '{self.path}', saved {_when(saved)}. It holds {parts}.")

    def _parts(self, content: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The fields of `Calibration`, and their sigmas. Raises ValueError for what no robot can have learnt."""
        values: dict[str, Any] = {}
        sigmas = {}
        for name, entry in content["learnt"].items():
            name = "stride_evidence" if name == "stride_errors" else LASTING[LASTING.index(name)]
            shape = (len(self._joint_names),) if name in TERMS else np.shape(getattr(Calibration(), name))
            value, sigmas[name] = (np.array(entry[key], float).reshape(shape) for key in ("value", "sigma"))
            # The first two terms of the give are for each unit of effort.
            unit = content["peak_effort"] if name in TERMS[:2] else 1.0
            sizes, spreads = np.abs(value) * unit, sigmas[name] * unit
            largest = LARGEST_EVIDENCE if name == "stride_evidence" else 2.0 * LARGEST_ANGLE
            # A configured give has no sigmas until the first fit.
            is_positive = spreads >= 0.0 if name in TERMS else spreads > 0.0
            if not (unit > 0.0 and ((sizes < largest) & is_positive & (spreads < 1.0)).all()):
                raise ValueError(name)
            values[name] = value if shape else float(value)
            if name in TERMS:
                values[name] = dict(zip(self._joint_names, value.tolist(), strict=True))
                values["peak_effort"] = float(content["peak_effort"])
        return values, sigmas

    def _require_same_robot(self, other: dict[str, Any]) -> None:
        ours, cure = self._heading["robot"], "Give this robot its own memory_file, or remove that one."
        if other["joints"] != ours["joints"]:
            odd = ", ".join(sorted(set(other["joints"]) ^ set(ours["joints"]))[:3]) or "their order"
            raise FocusError(f"The memory '{self.path}' is of '{other['name']}', whose joints differ: {odd}. {cure}")
        if not np.allclose(other["kinematics"], ours["kinematics"], rtol=0.0, atol=SAME_PLACE):
            raise FocusError(
                f"The memory '{self.path}' is of '{other['name']}' with another URDF or other frames. {cure}"
            )


def starting_calibration(
    parameters: Parameters, robot: Robot, events: EventLog, given: Calibration | None
) -> tuple[Calibration | None, Memory | None]:
    """The given or the configured one, with what the memory adds to it."""
    given = given or configured_calibration(parameters, robot)
    if parameters.method != Method.FOCUS.value:
        if given or parameters.memory_file:
            events.warn_once("calibration", f"The method {parameters.method} ignores the calibration.")
        return None, None
    if memory := Memory(parameters, robot, given) if parameters.memory_file else None:
        events.notify(memory.loaded.level, memory.loaded.text)
    if given and parameters.stride_errors and "stride_prior" not in given.sigmas:
        text = "stride_errors belong to another network or to other kinematics, so they are only a first guess."
        events.notify(Level.OK, f"{text} Run `focus-odometry calibrate` again.")
    return memory.calibration if memory else given, memory


def _when(moment: datetime) -> str:
    return f"{moment.astimezone(timezone.utc):on %Y-%m-%d at %H:%M:%S} UTC"
