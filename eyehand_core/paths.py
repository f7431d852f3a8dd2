"""Where the files that ship with eyehand, and those of other packages, are installed."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from eyehand_core.errors import InputError, unknown_name

PACKAGE_SCHEME = "package://"


def package_share(package: str) -> Path:
    """Return `share/<package>` under the first prefix that has it.

    The ament prefixes come first, then this Python's own, where wheels put their data.
    """
    sourced = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    prefixes = [Path(prefix) for prefix in sourced if prefix]
    prefixes.append(Path(sys.prefix))
    # Up from <prefix>/lib/python3.x/site-packages, for an installation by --user or --target.
    prefixes += Path(__file__).parents[1:5]
    # Where the wheels of robot descriptions put theirs.
    prefixes += [Path(entry, "cmeel.prefix") for entry in sys.path]
    for prefix in prefixes:
        share = prefix / "share" / package
        if share.is_dir():
            return share
    raise InputError(f"the package {package!r} is not installed")


def find_package(package: str, near: Path) -> Path:
    """Return an installed package's share or else its source, around or beside the folder `near`.

    So a maker's repository serves as it was cloned, with nothing built.
    """
    with suppress(InputError):
        return package_share(package)
    near = near.resolve()
    manifest_name = re.compile(rf"<name>\s*{re.escape(package)}\s*</name>".encode())
    for folder in (near, *near.parents):
        manifest = folder / "package.xml"
        if manifest.is_file() and manifest_name.search(manifest.read_bytes()):
            return folder
        if (folder / package).is_dir():
            return folder / package
    raise InputError(
        f"the package {package!r} is not installed, nor in a folder above {near}; "
        "source the workspace that holds it"
    )


def config_folder() -> Path:
    """Return eyehand's `config`: the checkout's when run from one, or else the installed one."""
    checkout = Path(__file__).resolve().parents[1]
    root = checkout if (checkout / "package.xml").exists() else package_share("eyehand")
    return root / "config"


def node_executable(name: str) -> Path:
    """Return the installed executable of one of eyehand's nodes."""
    return package_share("eyehand").parents[1] / "lib/eyehand" / name


def find_config(kind: str, name_or_path: str) -> Path:
    """Return a user's file, or the shipped `config/<kind>s/<name>.yaml`."""
    given = Path(name_or_path).expanduser()
    if given.suffix or len(given.parts) > 1:
        return given.absolute()
    shipped = {path.stem: path for path in sorted((config_folder() / f"{kind}s").glob("*.yaml"))}
    if name_or_path.lower() not in shipped:
        raise InputError(unknown_name(kind, name_or_path, shipped))
    return shipped[name_or_path.lower()]


def resolve(reference: str, folder: Path) -> Path:
    """Return the file that a `package://` or `file://` address, or a path from `folder`, names."""
    if reference.startswith(PACKAGE_SCHEME):
        package, _, inside = reference.removeprefix(PACKAGE_SCHEME).lstrip("/").partition("/")
        return find_package(package, folder) / inside
    return folder / Path(reference.removeprefix("file://")).expanduser()
