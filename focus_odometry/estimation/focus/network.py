"""The `focus` network, in ONNX Runtime."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus import features
from focus_odometry.estimation.model_file import open_model
from focus_odometry.resources import resource_path

SHIPPED_FOCUS = resource_path("models/focus.onnx")


class ContactPrediction(NamedTuple):
    """What the `focus` network says of each foot over one frame. Rows are left, right."""

    pivots: Array
    """2 x 3: the point that stays still, in the sole frame."""
    errors: Array
    """2 x 3: how far the kinematics make that point move all the same: sideways, up, and in yaw."""
    noises: Array
    """2 x 3: the same as the filter should weigh it, since errors that persist harm more."""
    imu_gain: float
    """The accelerometer's noise, as a multiple of what the scatter of its samples suggests."""


class FocusNetwork:
    """Runs one frame at a time on cached keys and values, which equals running the whole window."""

    def __init__(self, model: Path | None = None) -> None:
        self._session = open_model(model or SHIPPED_FOCUS, features.LAYOUT)
        ports = (*self._session.get_inputs(), *self._session.get_outputs())
        self._features, cache, self._footing, next_cache = (np.zeros(port.shape, np.float32) for port in ports)
        # Bound once, the arrays cost nothing to hand over. The two caches swap roles in each frame.
        self._caches = cache, next_cache
        self._bindings = [self._bind(cache, next_cache), self._bind(next_cache, cache)]

    def forget(self) -> None:
        for cache in self._caches:
            cache.fill(0.0)

    def step(self, inputs: Array) -> ContactPrediction:
        self._features[0] = inputs
        self._session.run_with_iobinding(self._bindings[0])
        self._bindings.reverse()
        of_feet = self._footing[:-1].astype(float).reshape(3, 2, 3)
        return ContactPrediction(of_feet[0], of_feet[1], of_feet[2], self._footing.item(-1))

    def _bind(self, cache: Array, next_cache: Array) -> onnxruntime.IOBinding:
        binding, shared = self._session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
        binding.bind_ortvalue_input("features", shared(self._features))
        binding.bind_ortvalue_input("cache", shared(cache))
        binding.bind_ortvalue_output("footing", shared(self._footing))
        binding.bind_ortvalue_output("next_cache", shared(next_cache))
        return binding
