"""`eyehand view`."""

import signal
import sys
from contextlib import suppress

from eyehand.bags.options import BagArgument, ConfigOption, DriverOption, RobotOption
from eyehand.bags.tasks import TaskOption
from eyehand.viewer.options import LOOPBACK, Address, HostOption, PortOption

_MOST_LOSSES_SHOWN = 3  # on the page; standard error gets all


def command(
    path: BagArgument,
    *,
    robot: RobotOption = None,
    driver: DriverOption = None,
    config: ConfigOption = None,
    task: TaskOption = None,
    host: HostOption = LOOPBACK,
    port: PortOption = None,
) -> None:
    """Play a bag in 3-D in the browser, until Ctrl-C."""
    from eyehand.bags.reader import Bag
    from eyehand.bags.setting import setting_of
    from eyehand.viewer.playback import prepare, read
    from eyehand.viewer.player import showing

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Bag(path) as bag:
        scene, builder = prepare(bag, setting_of(bag, robot, driver, config), task)
        title = path.resolve().name
        with showing(scene, builder, title, Address(host, port), live=False) as (player, url):
            print(f"View at {url}; Ctrl-C ends it", flush=True)
            for share in read(bag, builder):
                player.status = f"Reading the bag: {share:.0%}"
            player.status = "; ".join(bag.losses[:_MOST_LOSSES_SHOWN])
            player.complete = True
            for loss in bag.losses:
                print(f"warning: {loss}", file=sys.stderr, flush=True)
            while True:
                signal.pause()
