"""Where the shipped files are."""

from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parent


def resource_path(relative: str) -> Path:
    """A shipped file, such as `config/a3_ultra.yaml`, `urdf/a3_ultra.urdf` or `models/focus.onnx`."""
    inside = PACKAGE_FOLDER / relative
    return inside if inside.exists() else PACKAGE_FOLDER.parent / relative
