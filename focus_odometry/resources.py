"""Where the shipped files are."""

from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parent
DEMO_BAG = "demo/a3_walk"
# ROS expects these beside the Python package: at the top of a checkout, or in an installation's share/.
SHARED_FOLDERS = ("config", "launch", "urdf")


def resource_path(relative: str) -> Path:
    """A shipped file, such as `config/a3_ultra.yaml`, `urdf/a3_ultra.urdf` or `models/focus.onnx`."""
    is_shared = Path(relative).parts[0] in SHARED_FOLDERS
    return (_share_folder() if is_shared else PACKAGE_FOLDER) / relative


def _share_folder() -> Path:
    checkout = PACKAGE_FOLDER.parent
    if (checkout / "resource" / PACKAGE_FOLDER.name).exists():
        return checkout
    installed = (prefix / "share" / PACKAGE_FOLDER.name for prefix in PACKAGE_FOLDER.parents)
    return next((folder for folder in installed if folder.is_dir()), checkout)
