"""What we use of other libraries' private names. A failure here names the module to mend."""

import ast
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest

from eyehand_core.errors import InputError
from paddle_mpc.ilqg import numba_private

CHECKOUT = Path(__file__).parents[1]
PACKAGES = [path.parent for path in CHECKOUT.glob("*/__init__.py")]
# Documented, in spite of their underscores.
PUBLIC = {"_exit", "_replace", "_fields", "_asdict", "_make"}
# Private or experimental, though they have none.
UNMARKED = {"take_message", "experimental", "impl", "core"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in PUBLIC


def defined_name(node):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return getattr(node, "attr", None) or getattr(node, "id", None)
    return None


def used_names(node):
    """What a node of a syntax tree takes from another object or another library."""
    if isinstance(node, ast.Attribute):
        return [node.attr]
    if isinstance(node, ast.keyword):
        return [node.arg or ""]
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr", "setattr"):
        return [str(getattr(node.args[1], "value", ""))]
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        paths = [(prefix + alias.name).split(".") for alias in node.names]
        return [part for path in paths if CHECKOUT / path[0] not in PACKAGES for part in path]
    return []


def test_only_a_library_s_own_module_uses_its_private_names():
    trees = {
        path: list(ast.walk(ast.parse(path.read_text())))
        for package in PACKAGES
        for path in package.rglob("*.py")
        if not path.stem.endswith("_private")
    }
    ours = {defined_name(node) for nodes in trees.values() for node in nodes}
    strays = [
        f"{path.relative_to(CHECKOUT)}:{node.lineno}: {name}"
        for path, nodes in trees.items()
        for node in nodes
        for name in used_names(node)
        if name in UNMARKED or (is_private(name) and name not in ours)
    ]
    assert not strays, "move these into the library's *_private.py"


def test_numba_still_tells_a_cfunc_s_signature():
    signature = numba.float64(numba.float64)
    halve = numba.cfunc(signature)(lambda x: x / 2)
    assert numba_private.signature_of(halve) == signature, "mend numba_private.signature_of"
    assert numba_private.signature_of(abs) is None


def test_numba_still_compiles_without_reference_counts():
    uncounted = numba.njit(**numba_private.NO_REFERENCE_COUNTS)
    assert uncounted(lambda values: values[1])(np.arange(2.0)) == 1.0
    # Only code that counts references can allocate, so this shows that the option took effect.
    with pytest.raises(Exception, match="NRT required but not enabled"):
        uncounted(lambda size: np.empty(size))(2)  # noqa: PLW0108


def test_launch_still_keeps_its_running_signal_manager():
    pytest.importorskip("launch_ros")
    import asyncio

    from launch.utilities import AsyncSafeSignalManager

    from eyehand.launching.launch_private import running_signal_manager

    loop = asyncio.new_event_loop()
    with AsyncSafeSignalManager(loop) as manager:
        assert running_signal_manager() is manager, "mend launch_private.running_signal_manager"
    loop.close()


@pytest.mark.nodes
def test_rclpy_still_has_the_events_executor_and_hands_over_waiting_messages(lockstep):
    import rclpy.node
    from rclpy.serialization import deserialize_message
    from std_msgs.msg import String

    from eyehand.runtime.graph import NodeSpec
    from eyehand_core.ros.rclpy_private import events_executor, take_message

    def next_message(raw):
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            if taken := take_message(subscription, raw=raw):
                return taken
        pytest.fail("no message came: mend rclpy_private.take_message")

    context = lockstep.add(NodeSpec("eyehand.nodes.calibration_publisher"), {}).context
    node = rclpy.node.Node("reader", context=context)
    heard = []
    subscription = node.create_subscription(String, "words", heard.append, 10)
    publisher = node.create_publisher(String, "words", 10)
    assert take_message(subscription, raw=False) is None
    for word in ("plain", "raw", "spun"):
        publisher.publish(String(data=word))

    assert next_message(raw=False)[0].data == "plain"
    serialized, arrival = next_message(raw=True)
    assert deserialize_message(serialized, String).data == "raw"
    assert arrival["received_timestamp"] >= arrival["source_timestamp"] > 0
    executor = events_executor(context)
    executor.add_node(node)
    for _ in range(100):
        executor.spin_once(0.0 if heard else 0.3)
    executor.shutdown()
    node.destroy_node()
    assert [message.data for message in heard] == ["spun"], "mend rclpy_private.events_executor"


@pytest.mark.nodes
def test_an_rclpy_without_the_events_executor_is_named_with_the_version_that_has_it(monkeypatch):
    from eyehand_core.ros.rclpy_private import OLDEST_RCLPY, events_executor

    monkeypatch.setitem(sys.modules, "rclpy.experimental", None)
    with pytest.raises(InputError, match=r"update it to 7\.1\.4"):
        events_executor()
    manifest = (CHECKOUT / "package.xml").read_text()
    assert f'version_gte="{OLDEST_RCLPY}">rclpy<' in manifest
