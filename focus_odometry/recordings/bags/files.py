"""Finding a bag's storage files, with or without its metadata."""

import contextlib
import re
import shutil
from pathlib import Path, PurePosixPath

import yaml

from focus_odometry.errors import FocusError
from focus_odometry.recordings.bags.zstd import zstd

STORAGE_SUFFIXES = (".mcap", ".db3", ".bag")
METADATA = "metadata.yaml"
# A split recording's files are NAME_0, NAME_1 and so on.
SPLIT_NAME = re.compile(r"(.*?)(?:_(\d+))?(\.(?:mcap|db3|bag))(?:\.zstd)?")


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or SPLIT_NAME.fullmatch(path.name) is not None


def storage_files(path: Path, warnings: list[str]) -> list[Path]:
    """The files of the bag at `path`, in the order of recording."""
    if not path.exists():
        raise FocusError(f"The bag '{path}' does not exist.")
    if not is_bag(path):
        raise FocusError(f"'{path}' is not a bag. Name a bag's folder, or a {', '.join(STORAGE_SUFFIXES)} file.")
    if path.is_file() and path.name != METADATA:
        return [path]
    folder = path if path.is_dir() else path.parent
    listed = _listed_files(folder)
    present = [file for file in listed if file.is_file()]
    if present:
        warnings.extend(f"'{file}' is missing from the bag." for file in listed if file not in present)
        return present
    found = _numbered_files(folder)
    warnings.append(f"'{folder}' has no usable {METADATA}, so its storage files were read as they are.")
    return found


def bag_paths(path: Path) -> list[Path]:
    """What reading `path` touches, and so must not be written over."""
    folder = path.parent if path.name == METADATA else path
    return [path, *(file for file in folder.glob("*") if file.is_file() and is_bag(file))]


def unpacked(file: Path, scratch: Path) -> Path:
    """A copy in `scratch` of as much of a .zstd file as can be decompressed."""
    copy = scratch / file.stem
    with zstd.open(file) as source, copy.open("wb") as target, contextlib.suppress(zstd.ZstdError, EOFError):
        shutil.copyfileobj(source, target)
    return copy


def _listed_files(folder: Path) -> list[Path]:
    try:
        names = yaml.safe_load((folder / METADATA).read_bytes())["rosbag2_bagfile_information"]["relative_file_paths"]
        return [folder / PurePosixPath(name).name for name in names]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def _numbered_files(folder: Path) -> list[Path]:
    # Sorted, a plain file comes before its compressed copy, which an interrupted recorder leaves unfinished.
    parts: dict[tuple[str, str, int], Path] = {}
    for file in sorted(folder.iterdir()):
        if file.is_file() and not file.name.startswith(".") and (match := SPLIT_NAME.fullmatch(file.name)):
            parts.setdefault((match[1], match[3], int(match[2] or -1)), file)
    if not parts:
        raise FocusError(f"'{folder}' is not a bag: it holds no {', '.join(STORAGE_SUFFIXES)} file.")
    if len({key[:2] for key in parts}) > 1:
        names = ", ".join(file.name for file in parts.values())
        raise FocusError(f"'{folder}' holds several recordings ({names}). Name one file.")
    return [parts[key] for key in sorted(parts)]
