"""Installs eyehand with pip or colcon, generating its interfaces and its node executables.

With EYEHAND_INTERFACES=off in the environment neither is made, and neither ROS nor a compiler is
needed: that installation analyses data, and runs no nodes.
"""

import configparser
import hashlib
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import setuptools

# `colcon build --symlink-install` runs a link to this file from its own build folder.
SOURCE = Path(__file__).resolve().parent
PACKAGES = [path.parent.name for path in sorted(SOURCE.glob("*/__init__.py"))]
PYTHON_FOLDER = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
# The wheels' generators, where pip installs them for the build, or else those of a sourced ROS 2.
GENERATORS = find_spec("rosidl_adapter")

SWITCH = os.environ.get("EYEHAND_INTERFACES", "").lower() or "on"
if SWITCH not in ("on", "off"):
    sys.exit(f"EYEHAND_INTERFACES is {SWITCH!r}; it must be 'on' or 'off'")
WITH_INTERFACES = SWITCH == "on"

# Only the nodes import these.
ROBOT_LIBRARIES = ("coal", "daqp", "pin")

NODE_EXECUTABLE = '#!/bin/sh\nexec "$(dirname "$0")/../../bin/eyehand-node" {module} "$@"\n'


def data_files() -> list[tuple[str, list[str]]]:
    """Return the ament index's marker and the contents of `share/eyehand`."""
    shared = [Path("package.xml")]
    for pattern in ("config/**/*.*", "launch/*.launch.py", "interfaces/msg/*.msg"):
        shared += sorted(path.relative_to(SOURCE) for path in SOURCE.glob(pattern))
    return [
        ("share/ament_index/resource_index/packages", ["resource/eyehand"]),
        *((str("share/eyehand" / path.parent), [str(path)]) for path in shared),
    ]


def build_requirements() -> list[str]:
    """Return what pip must fetch in order to generate the interfaces."""
    if GENERATORS or not WITH_INTERFACES:
        return []
    lines = (SOURCE / "requirements/build.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def analysis_requirements() -> dict[str, object]:
    """Return setup.cfg's requirements with the nodes' libraries moved to `standalone`."""
    options = configparser.ConfigParser()
    options.read(SOURCE / "setup.cfg")
    needed = options["options"]["install_requires"].strip().splitlines()
    extras = {
        name: lines.strip().splitlines()
        for name, lines in options["options.extras_require"].items()
    }
    for_nodes = [line for line in needed if re.split(r"[^\w-]", line)[0] in ROBOT_LIBRARIES]
    extras["standalone"] += for_nodes
    return {"install_requires": sorted({*needed} - {*for_nodes}), "extras_require": extras}


def install_node_executables(prefix: Path) -> None:
    """Write `lib/eyehand/<name>` for each `<package>/nodes/<name>.py` that defines `main`."""
    folder = prefix / "lib/eyehand"
    folder.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES:
        for path in (SOURCE / package).glob("nodes/*.py"):
            if re.search(r"^(def main\(\)|main =)", path.read_text("utf-8"), re.MULTILINE):
                executable = folder / path.stem
                executable.write_text(NODE_EXECUTABLE.format(module=f"{package}.nodes.{path.stem}"))
                executable.chmod(0o755)


def ros_prefixes() -> list[str]:
    """Return the prefixes of the ROS 2 whose generators this Python imports."""
    if GENERATORS is None or GENERATORS.origin is None:
        sys.exit("ROS 2 was not found: source its setup.bash, or set EYEHAND_INTERFACES=off")
    sourced = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    own = str(Path(GENERATORS.origin).parents[4])
    return sourced if own in sourced else [own]


def install_interfaces(build_base: Path, prefix: Path) -> None:
    """Build `eyehand_msgs`, and `tf2_msgs` unless ROS has the whole of it, into `prefix`."""
    prefixes = ros_prefixes()
    projects = {"eyehand_msgs": SOURCE / "interfaces"}
    if not any(Path(ros, "share/tf2_msgs/msg/TF2Error.msg").exists() for ros in prefixes):
        projects["tf2_msgs"] = SOURCE / "interfaces/tf2_msgs"

    # CMake remembers where it found ROS and Python, so each pair has a build folder of its own.
    toolchain = hashlib.sha256(f"{GENERATORS.origin} {sys.executable}".encode()).hexdigest()[:8]
    build = build_base.absolute() / f"interfaces-{toolchain}"
    stage = build / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    environment = {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count()),
        **({"CMAKE_GENERATOR": "Ninja"} if shutil.which("ninja") else {}),
        **os.environ,
        "AMENT_PREFIX_PATH": os.pathsep.join(prefixes),
        "CMAKE_PREFIX_PATH": os.pathsep.join(prefixes),
    }
    options = [
        "-Wno-dev",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=MinSizeRel",
        "-DCMAKE_INSTALL_MESSAGE=NEVER",
        f"-DCMAKE_INSTALL_PREFIX={stage}",
        f"-DPYTHON_INSTALL_DIR={PYTHON_FOLDER}",
        f"-DPython3_EXECUTABLE={sys.executable}",
    ]
    for name, source in projects.items():
        for arguments in (
            ["-S", source, "-B", build / name, *options],
            ["--build", build / name, "--target", "install"],
        ):
            subprocess.run(["cmake", *arguments], env=environment, check=True)
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info", "*.c", "*.cpp")
    shutil.copytree(stage, prefix, ignore=leftovers, dirs_exist_ok=True)


class Distribution(setuptools.Distribution):
    """Adds the generated files wherever the data files go.

    Wheels, editable wheels and colcon all run `install_data`, and colcon's `--symlink-install`
    runs a `symlink_data` of its own.
    """

    def has_ext_modules(self) -> bool:
        return WITH_INTERFACES

    def has_data(self) -> bool:
        """Setuptools asks under this name, which it lacks, whether an editable wheel has data."""
        return True

    def run_command(self, command: str) -> None:
        installs_data = command in ("install_data", "symlink_data")
        generates = WITH_INTERFACES and installs_data and not self.have_run.get(command)
        super().run_command(command)
        if generates:
            prefix = Path(self.get_command_obj(command).install_dir)
            install_interfaces(Path(self.get_command_obj("build").build_base), prefix)
            install_node_executables(prefix)


setuptools.setup(
    distclass=Distribution,
    packages=setuptools.find_packages(SOURCE, include=[*PACKAGES, *(f"{p}.*" for p in PACKAGES)]),
    package_data={"": ["*.css", "*.html", "*.js", "py.typed"]},
    data_files=data_files(),
    setup_requires=build_requirements(),
    python_requires=">=3.11",
    **({} if WITH_INTERFACES else analysis_requirements()),
)
