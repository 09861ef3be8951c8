"""Leg odometry for humanoids. The library's names are imported on first use, so that the command line starts fast."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"
__all__ = [
    "Estimate",
    "FocusError",
    "ImuSample",
    "JointSample",
    "Odometry",
    "Parameters",
    "PoseSample",
    "load_parameters",
]

# colcon installs the package whatever Python it has.
if sys.version_info < (3, 10):  # noqa: UP036
    raise ImportError(f"focus_odometry needs Python 3.10 or later, not {sys.version.split()[0]}. See docs/install.md.")

if TYPE_CHECKING:
    from focus_odometry.errors import FocusError
    from focus_odometry.estimation.estimate import Estimate
    from focus_odometry.estimation.odometry import Odometry
    from focus_odometry.estimation.samples import ImuSample, JointSample, PoseSample
    from focus_odometry.parameters import Parameters
    from focus_odometry.parameters_file import load_parameters
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = "errors", "parameters_file", "estimation.odometry"
        modules = (importlib.import_module(f"{__name__}.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
