"""The `focus` network, in ONNX Runtime."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.focus import features, network_inputs
from focus_odometry.estimation.model_file import LAYOUT_KEY, metadata, open_model
from focus_odometry.resources import resource_path

SHIPPED_FOCUS = resource_path("models/focus.onnx")
SUPPORTS = (Support.FEET, Support.CARRIED, Support.SEATED, Support.FALLEN)


class Judgement(NamedTuple):
    """What the network says of one frame. Feet are ordered left, right, and pairs level, vertical."""

    pivots: Array
    """2 x 3: the point of each foot that stays still, in its sole's frame."""
    mean_errors: Array
    """2 x 3: how far the kinematics make that point move all the same, in the axes of the inputs."""
    errors: list[float]
    """The standard deviations about that mean, in metres: a pair for each foot."""
    noises: list[float]
    """The same as a filter should weigh them, since errors that persist harm more."""
    imu_gain: float
    """The accelerometer's noise, as a multiple of what the scatter of its samples suggests."""
    drifts: list[float]
    """The standard deviations of the error that is left in the velocity over a few seconds, in m/s: a pair."""
    lag: float
    """By how many seconds the joints are still late."""
    support_logits: list[float]
    """Of `SUPPORTS`."""


class FocusNetwork:
    """A model of release 0.1.0 or 0.2.0 judges only the feet, so the shipped one then runs too, for the rest."""

    def __init__(self, model: Path | None = None) -> None:
        self._stream = _Stream(model or SHIPPED_FOCUS)
        self._of_feet = None
        if self._stream.layout == features.LAYOUT:
            self._stream, self._of_feet = _Stream(SHIPPED_FOCUS), self._stream

    def forget(self) -> None:
        for stream in filter(None, (self._stream, self._of_feet)):
            stream.forget()

    def step(self, inputs: Array) -> Judgement:
        outputs = self._stream.step(inputs)
        vectors, rest = outputs[:12].reshape(4, 3), outputs[12:].tolist()
        if self._of_feet:
            *of_feet, rest[8] = self._of_feet.step(inputs[: features.FEATURE_COUNT]).tolist()
            pivots, *sizes = np.reshape(of_feet, (3, 2, 3))
            vectors[:2], vectors[2:], rest[:8] = pivots, 0.0, np.array(sizes)[..., :2].ravel().tolist()
        return Judgement(vectors[:2], vectors[2:], rest[:4], rest[4:8], rest[8], rest[9:11], rest[11], rest[12:])


class _Stream:
    """Runs one frame at a time on cached activations, which equals running the whole window."""

    def __init__(self, model: Path) -> None:
        self._session = open_model(model, network_inputs.LAYOUT, features.LAYOUT)
        self.layout = metadata(self._session)[LAYOUT_KEY]
        ports = (*self._session.get_inputs(), *self._session.get_outputs())
        self._inputs, cache, self._outputs, next_cache = (np.zeros(port.shape, np.float32) for port in ports)
        # Bound once, the arrays cost nothing to hand over. The two caches swap roles in each frame.
        self._caches = cache, next_cache
        self._bindings = [self._bind(cache, next_cache), self._bind(next_cache, cache)]
        # The first run allocates, which would hold up a control loop.
        self.step(self._inputs[0])
        self.forget()

    def forget(self) -> None:
        for cache in self._caches:
            cache.fill(0.0)

    def step(self, inputs: Array) -> Array:
        self._inputs[0] = inputs
        self._session.run_with_iobinding(self._bindings[0])
        self._bindings.reverse()
        return self._outputs.astype(float)

    def _bind(self, cache: Array, next_cache: Array) -> onnxruntime.IOBinding:
        binding, shared = self._session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
        binding.bind_ortvalue_input("features", shared(self._inputs))
        binding.bind_ortvalue_input("cache", shared(cache))
        binding.bind_ortvalue_output("footing", shared(self._outputs))
        binding.bind_ortvalue_output("next_cache", shared(next_cache))
        return binding
