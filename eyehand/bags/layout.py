"""Which files make up a bag, and what its metadata promises."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from eyehand.bags import mcap_file, sqlite_file
from eyehand.bags.storage import Complain
from eyehand_core.errors import InputError
from eyehand_core.settings import read_yaml

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ROS1_MAGIC = b"#ROSBAG"
METADATA = "metadata.yaml"
STORAGE_NAME = re.compile(r"(?i)(?P<series>.*?)(_(?P<number>\d{1,9}))?\.(mcap|db3)(\.zstd?)?")


@dataclass(frozen=True)
class Metadata:
    """The little that is needed of `metadata.yaml`: the files themselves say the rest."""

    relative_file_paths: list[str] = field(default_factory=list)
    message_count: int | None = None
    custom_data: dict[str, Any] | None = None


class _Place(NamedTuple):
    """A storage file's name in parts, so that `run_10` sorts after `run_9`."""

    series: str
    number: int
    """-1 if it has none."""


def magic(path: Path) -> bytes:
    """Return the first bytes of a file, which tell its format."""
    with path.open("rb") as file:
        return file.read(len(sqlite_file.MAGIC))


def is_bag(path: Path) -> bool:
    """Return whether a path is meant as a bag, however damaged, rather than as some other file."""
    if path.is_dir() or path.name == METADATA or STORAGE_NAME.fullmatch(path.name):
        return True
    try:
        starts = (mcap_file.MAGIC, sqlite_file.MAGIC, ROS1_MAGIC)
        return path.is_file() and magic(path).startswith(starts)
    except OSError:
        return False


def find_files(path: Path, complain: Complain) -> tuple[list[Path], Metadata]:
    """Return a bag's storage files in order, and its metadata if they are given as a folder."""
    if path.name == METADATA and path.is_file():
        path = path.parent
    if not path.is_dir():
        path.stat()
        if not path.is_file():
            raise InputError(f"{path}: not a bag: it is neither a file nor a folder")
        return [path], Metadata()
    files = _storage_files(path)
    if not files:
        return find_files(_only_bag_inside(path), complain)
    metadata = _read_metadata(path / METADATA, complain)
    listed = [Path(name).name for name in metadata.relative_file_paths]
    listed_series = {_place(name).series for name in listed}
    own = [file for file in files if _place(file.name).series in listed_series]
    if not own:
        _check_numbering(files, path.name, complain)
        return files, metadata
    for stray in sorted(set(files) - set(own)):
        complain(f"{stray.name} is not among the files of {METADATA}, and was not read")
    present = {_place(file.name) for file in own}
    for name in listed:
        if _place(name) not in present:
            complain(f"{name} is missing")
    return own, metadata


def _check_numbering(files: list[Path], series: str, complain: Complain) -> None:
    places = [_place(file.name) for file in files]
    numbers = [place.number for place in places if place.series == series]
    absent = max(numbers, default=-1) + 1 - len(numbers)
    if absent > 0:
        complain(f"by the numbers in their names, {absent} of its files are missing")


def embedded_metadata(text: str) -> Metadata:
    """Return the metadata that a storage file holds, or none if it cannot be read."""
    try:
        return _convert(yaml.load(text, yaml.CSafeLoader))
    except (yaml.YAMLError, msgspec.ValidationError, AttributeError, RecursionError, ValueError):
        return Metadata()


def _convert(content: Any) -> Metadata:
    return msgspec.convert(content.get("rosbag2_bagfile_information", content), Metadata)


def _read_metadata(path: Path, complain: Complain) -> Metadata:
    try:
        return _convert(read_yaml(path)) if path.exists() else Metadata()
    except (InputError, msgspec.ValidationError):
        complain(f"{METADATA} cannot be read, so nothing checks that the bag is whole")
        return Metadata()


def _place(name: str) -> _Place:
    match = STORAGE_NAME.fullmatch(name)
    return _Place(match["series"], int(match["number"] or -1)) if match else _Place(name, -1)


def _storage_files(folder: Path) -> list[Path]:
    """Return them in order. Of one that is there both plain and compressed, keep the plain one."""
    names = [path.name for path in folder.iterdir() if path.is_file()]
    names = [name for name in names if STORAGE_NAME.fullmatch(name) and not name.startswith("._")]
    by_place = {_place(name): folder / name for name in sorted(names, key=len, reverse=True)}
    return [by_place[place] for place in sorted(by_place)]


def _only_bag_inside(folder: Path) -> Path:
    """An archive unpacks to a folder in a folder, and a recorder that is killed leaves one."""
    inside = [path for path in sorted(folder.iterdir()) if path.is_dir() and _storage_files(path)]
    if len(inside) == 1:
        return inside[0]
    hint = f"; it holds {len(inside)} bags, such as {inside[0]}" if inside else ""
    raise InputError(f"{folder}: not a bag: there is no .mcap or .db3 file in it{hint}")
