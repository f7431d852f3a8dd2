"""Checks that the installation under a prefix is whole, and that it plays. Run by its Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

import eyehand_msgs.action

import eyehand

SHOTS = 5
CHECKOUT = Path(__file__).resolve().parents[1]


def require(condition: object, problem: str) -> None:
    """Exit with `problem` unless `condition` holds."""
    if not condition:
        sys.exit(f"bad installation: {problem}")


prefix = Path(sys.argv[1])
for module in (eyehand, eyehand_msgs):
    require(Path(module.__file__).is_relative_to(prefix), f"it imports {module.__file__}")
require((prefix / "share/ament_index/resource_index/packages/eyehand").exists(), "not in the index")
for path in [*CHECKOUT.glob("config/**/*.*"), *CHECKOUT.glob("launch/*.py")]:
    require((prefix / "share/eyehand" / path.relative_to(CHECKOUT)).exists(), f"no {path.name}")
installed = Path(eyehand.__file__).parents[1]
for package in (path.parent for path in CHECKOUT.glob("*/__init__.py")):
    for path in package.rglob("*.*"):
        name = path.relative_to(CHECKOUT)
        require("__pycache__" in name.parts or (installed / name).exists(), f"no {name}")

refusal = subprocess.run(
    [prefix / "lib/eyehand/safety_guard", "--ros-args", "-p", "robot:=humanoud"],
    env=os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"},
    capture_output=True,
    text=True,
    timeout=120,
    check=False,
)
require(refusal.returncode == 2 and "'humanoid'" in refusal.stderr, refusal.stderr)

play = [prefix / "bin/eyehand", "run", "table-tennis", "--shots", str(SHOTS), "--json"]
output = subprocess.run(play, stdout=subprocess.PIPE, text=True, timeout=900, check=True).stdout
sys.stdout.write(output)
result = json.loads(output)
require(result["shots"] == SHOTS and result["returns"] >= 3, "it returns too few shots")
require(not result["falls"] and not result["limit_violations"], "it falls or passes a limit")
