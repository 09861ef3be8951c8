"""Reading Holosoma's robots and policies (Amazon FAR, Apache-2.0) from where the user installed them.

Nothing of theirs is imported or copied: the packages need a robot SDK that an evaluation has no use for.
"""

import ast
import os
from pathlib import Path
from typing import Any

from focus_odometry.errors import FocusError

FOLDER_VARIABLE = "FOCUS_HOLOSOMA"
INSTALL_COMMAND = "pip install --no-deps --target DIR holosoma==0.0.3 holosoma-inference==0.1.3"
_PACKAGES = ("holosoma-0.0.3.dist-info", "holosoma_inference-0.1.3.dist-info")


class PublishedFiles:
    def __init__(self, folder: Path | None = None) -> None:
        """`folder` is the DIR of `INSTALL_COMMAND`; by default the environment names it."""
        named = folder or os.environ.get(FOLDER_VARIABLE)
        if not named or not all((Path(named) / package).is_dir() for package in _PACKAGES):
            raise FocusError(
                f"The published G1 and T1 policies are {f'not in {named}' if named else 'not installed'}. "
                f"Run `{INSTALL_COMMAND}` and set {FOLDER_VARIABLE}=DIR."
            )
        self._robots = Path(named) / "holosoma/data/robots"
        self._inference = Path(named) / "holosoma_inference"

    def model(self, robot: str, suffix: str) -> Path:
        return self._robots / robot / f"{robot}_29dof{suffix}"

    def walking_policy(self, robot: str, algorithm: str) -> Path:
        return self._inference / f"models/loco/{robot}_29dof/{algorithm}_{robot}_29dof.onnx"

    def dancing_policy(self, robot: str, algorithm: str) -> Path:
        return self._inference / f"models/wbt/{algorithm}_{robot}_29dof_dancing.onnx"

    def setting(self, module: str, name: str, keyword: str | None = None) -> Any:
        """The literal in `name = LITERAL`, or in `name = Config(keyword=LITERAL)`, of a configuration module."""
        source = (self._inference / f"config/config_values/{module}.py").read_text(encoding="utf-8")
        assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
        value = next(node.value for node in assignments if ast.unparse(node.targets[0]) == name)
        if isinstance(value, ast.Call):
            value = next(argument.value for argument in value.keywords if argument.arg == keyword)
        return ast.literal_eval(value)
