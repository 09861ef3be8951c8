"""What a URDF file refers to: ROS packages, meshes and xacro macros."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from focus_odometry.errors import FocusError

MOST_URDF_CHARACTERS = 4_000_000


def find_package(name: str, folder: Path | None) -> Path | None:
    """A package's folder: around a file that lies in `folder`, as in a checkout, or else an installed one."""
    return next(_package_folders(name, folder), None)


def find_mesh(name: str, folder: Path | None) -> Path | None:
    """`folder` is the URDF's; None if that came from a topic."""
    # Makers often rename a package's folder, or keep the URDF in `urdf/` beside `meshes/`.
    nearby = [folder, folder.parent] if folder else []
    scheme, _, path = name.replace("\\", "/").rpartition("://")
    if scheme in ("package", "model"):
        package, _, path = path.partition("/")
        nearby = [*_package_folders(package, folder), *nearby]
    elif os.path.isabs(path):
        nearby = [Path()]
    return next((each / path for each in nearby if os.path.isfile(each / path)), None)


def expand_xacro(path: Path) -> str:
    try:
        import xacro
        from xacro import substitution_args
    except ImportError:
        raise FocusError(f"'{path}' needs xacro. Install it (pip install xacro), or give the expanded URDF.") from None

    def find(package: str) -> str:
        if found := find_package(package, path.parent):
            return str(found)
        raise FocusError(f"the package '{package}' is neither around this file nor installed. Source its workspace")

    # xacro's own $(find) needs ROS, and a package that has been built.
    own_find, substitution_args._eval_find = substitution_args._eval_find, find
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return str(xacro.process_file(str(path)).toprettyxml(indent="  "))
    except Exception as error:  # Expressions in the file may raise anything.
        raise FocusError(f"xacro cannot expand '{path}': {str(error).rstrip('.')}.") from None
    finally:
        substitution_args._eval_find = own_find


def _package_folders(name: str, folder: Path | None) -> Iterator[Path]:
    around = [folder, *folder.parents] if folder else []
    for each in around:
        manifest = each / "package.xml"
        if os.path.isfile(manifest) and f"<name>{name}</name>".encode() in manifest.read_bytes():
            yield each
    installed = [
        Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix
    ]
    yield from (each / name for each in (*around, *installed) if os.path.isdir(each / name))
