"""`eyehand view` as a user meets it: a process, a port and a real browser."""

import base64
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.options import Address
from eyehand.viewer.player import showing
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.scene_spec import SceneSpec
from eyehand.viewer.server import serving
from eyehand_core.errors import InputError

PATIENCE = 600.0
AS_ON_A_LAPTOP = """
import sys
sys.modules.update(dict.fromkeys(["rclpy", "eyehand_msgs", "std_msgs", "mujoco", "pinocchio"]))
from eyehand.commands.cli import main
main()
"""
# Without a GPU a picture costs seconds, so WebGL draws only those that the test looks at.
ON_DEMAND = """
let wanted = null;
window.picture = () => new Promise(resolve => wanted = resolve);
window.requestAnimationFrame = step => setTimeout(() => step(performance.now()), 200);
for (const name of ["drawArrays", "drawElements", "drawElementsInstanced"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...rest) {
    if (!wanted || !this.canvas.isConnected) return;
    draw.apply(this, rest);
    queueMicrotask(() => { wanted?.(this.canvas.toDataURL()); wanted = null; });
  };
}
"""
ORANGE, GREEN = ((8, 110, 120), (22, 255, 255)), ((50, 80, 80), (80, 255, 255))


@contextmanager
def viewer(bag):
    command = [sys.executable, "-c", AS_ON_A_LAPTOP, "view", bag, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", run.stdout.readline())
            assert address, run.stderr.read()
            yield address[0]
        finally:
            run.send_signal(signal.SIGTERM)
            _, errors = run.communicate(timeout=PATIENCE)
    assert (run.returncode, errors) == (0, "")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


def look(page):
    """Return the x of the ball's pixels, and of the prediction's, if both are to be seen."""
    png = base64.b64decode(page.evaluate("picture()").partition(",")[2])
    picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)
    hues = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV)
    ball, path = (np.nonzero(cv2.inRange(hues, *colour))[1] for colour in (ORANGE, GREEN))
    return (np.median(ball), np.median(path)) if len(ball) and len(path) else None


def test_a_bag_plays_offline_with_no_ros(match, page):
    with viewer(match) as address:
        page.set_viewport_size({"width": 900, "height": 520})
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(ON_DEMAND)
        page.goto(f"{address}/?fixedDpr=0.7")
        clock = page.locator("input[inputmode]")
        eventually(lambda: clock.input_value() == "3.5")

        page.get_by_role("button", name="Previous").dispatch_event("click")
        eventually(lambda: clock.input_value() == "1.9")
        assert page.get_by_text("At: shot 2: <b>net</b>").count()
        assert page.title() == "match - eyehand"
        assert "not live" in page.get_by_role("status").inner_text()
        assert not page.locator("b").count(), "a bag's text stays text"
        ball, path = eventually(lambda: look(page))
        assert path < ball, "the ball flies to the left, to the robot"

        clock.fill("1.2")
        eventually(lambda: (look(page) or (0, 0))[0] > ball + 30)
        page.get_by_role("button", name="Forward").dispatch_event("click")
        eventually(lambda: clock.input_value() == "1.21")

        for _ in range(2):
            page.get_by_label("Jump to").first.click()
            page.get_by_role("option", name="shot 1").dispatch_event("click")
            eventually(lambda: clock.input_value() == "0.3")
            page.get_by_role("button", name="Forward").dispatch_event("click")
            eventually(lambda: clock.input_value() == "0.31")

        page.get_by_label("Speed").first.click()
        page.get_by_role("option", name="1/50").dispatch_event("click")
        page.get_by_role("button", name="Play").dispatch_event("click")
        page.get_by_role("button", name="Pause").wait_for()
        clock.focus()
        page.get_by_role("button", name="Play").wait_for()
        assert float(clock.input_value()) < 3.5, "it pauses, so that a time can be typed"
        clock.select_text()
        clock.press_sequentially("2.05", delay=150)
        page.get_by_role("button", name="Forward").dispatch_event("click")
        eventually(lambda: clock.input_value() == "2.06")


def test_a_live_view_says_so_and_then_how_the_run_ended(page, message):
    spec = SceneSpec("balance", None)
    builder = FrameBuilder(spec, ["/zmp"], 0.0)
    for tick in range(102):
        builder.take("/zmp", message("geometry_msgs/msg/PointStamped"), tick / 100)
    with showing(ViewerScene(spec), builder, "run", Address(port=0), live=True) as (player, url):
        page.add_init_script(ON_DEMAND)
        page.goto(url)
        status = page.get_by_role("status")
        status.filter(has_text="Live").wait_for()
        page.locator("input[inputmode]").focus()
        page.get_by_role("button", name="Play").wait_for()
        page.get_by_role("button", name="Previous").dispatch_event("click")
        status.filter(has_text="1.0 s behind").wait_for()

        player.end("The run failed: <b>fell</b>")

        status.filter(has_text="The run failed: <b>fell</b>").wait_for()
        page.get_by_role("button", name="Play").dispatch_event("click")
        eventually(lambda: page.locator("input[inputmode]").input_value() == "1.01")


def test_a_port_that_is_taken_is_refused_at_once():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}: Address already in use"):
            serving("127.0.0.1", port).__enter__()


def test_an_empty_host_does_not_mean_every_interface():
    with pytest.raises(InputError, match="host is empty"):
        serving("", 0).__enter__()
