"""What other packages and installers rely on."""

import ast
import configparser
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eyehand_core.paths import package_share

CHECKOUT = Path(__file__).parents[1]
PACKAGES = [path.parent.name for path in CHECKOUT.glob("*/__init__.py")]
# Numba's own back end, the standard library of Python 3.14, and Gazebo's own environment.
NEED_NO_DECLARING = {"llvmlite", "compression", "gz"}
# By the module's name, where its distribution has another.
DISTRIBUTIONS = {"backports": "backports.zstd", "cv2": "opencv-python-headless", "yaml": "pyyaml"}


def imported_libraries():
    modules = set()
    for path in (path for name in PACKAGES for path in (CHECKOUT / name).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {*PACKAGES}


def test_every_library_that_is_imported_is_declared():
    setup = configparser.ConfigParser()
    setup.read(CHECKOUT / "setup.cfg")
    lines = [setup["options"]["install_requires"], *setup["options.extras_require"].values()]
    declared = set(re.findall(r"^[\w.-]+", "\n".join(lines), re.MULTILINE))
    declared |= set(re.findall(r"depend[^>]*>(\w+)<", (CHECKOUT / "package.xml").read_text()))

    needed = imported_libraries() - NEED_NO_DECLARING - {"eyehand_msgs"}

    assert {DISTRIBUTIONS.get(name, name) for name in needed} <= declared


@pytest.mark.nodes
@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not on the path")
def test_a_c_plus_plus_package_builds_against_our_interfaces_as_the_manual_says(tmp_path):
    [lines] = re.findall(
        r"```cmake\n(.*?)```", (CHECKOUT / "docs/install.md").read_text(), re.DOTALL
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(mine C CXX)\n"
        # Only the ROS wheels need this: it drops their include folders that do not exist.
        f"include({CHECKOUT}/interfaces/common.cmake)\n"
        f"add_executable(my_node main.cpp)\n{lines}"
    )
    (tmp_path / "main.cpp").write_text(
        "#include <eyehand_msgs/action/move_arm.hpp>\n"
        "int main() { return eyehand_msgs::action::MoveArm::Goal().home; }\n"
    )
    # colcon gives an ament_cmake package the same: the prefix of each package that it depends on.
    prefixes = [str(package_share(name).parents[1]) for name in ("eyehand_msgs", "ament_cmake")]
    found = dict.fromkeys(("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"), os.pathsep.join(prefixes))
    python = f"-DPython3_EXECUTABLE={sys.executable}"
    for command in (["-B", "build", "-G", "Ninja", "-Wno-dev", python], ["--build", "build"]):
        subprocess.run(["cmake", *command], cwd=tmp_path, env=os.environ | found, check=True)
    assert (tmp_path / "build/my_node").is_file()
