"""The stroke planner's side of footwork: the legs' offers come in, and its choice goes out."""

from typing import Any

import numpy as np
from eyehand_msgs.msg import TrunkChoice, TrunkPaths

from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import seconds, set_seconds
from paddle_mpc.nodes._stroke_messages import LARGEST_VALUE
from paddle_mpc.stroke.trunk import PathChooser, TrunkOffer

# A goal ends if the legs are not ready for this long.
PATIENCE_S = 20.0
NOT_READY = "the legs do not report a ready stance on trunk/paths: is balance_controller.plays set?"


class TrunkLink:
    """Call `send` on each tick."""

    def __init__(self, node: Node[Any], chooser: PathChooser) -> None:
        self.ready = False
        """Whether the legs are in their ready stance."""
        self.fault = ""
        """Why play cannot go on."""
        self._chooser = chooser
        self._waiting_since: float | None = None
        self._choices = node.advertise(TrunkChoice, "trunk/choice")
        node.subscribe(TrunkPaths, "trunk/paths", self._on_paths)

    def send(self, now: float, *, playing: bool) -> None:
        """Tell the legs what to do, while there is a goal."""
        if self.ready or not playing or self._waiting_since is None:
            self._waiting_since = now
        self.fault = NOT_READY if now - self._waiting_since > PATIENCE_S else ""
        move = self._chooser.move
        if playing or move is not None:
            message = TrunkChoice(move=TrunkChoice.NO_BALL if move is None else move)
            set_seconds(message.header.stamp, now)
            self._choices.publish(message)

    def _on_paths(self, message: TrunkPaths) -> None:
        self.ready = message.ready
        self._chooser.take(_offer(message))


def _offer(message: TrunkPaths) -> TrunkOffer | None:
    """Return the paths, or nothing if there are none, or they are malformed or hold NaN."""
    moves = list(message.moves)
    costs = np.array(message.costs)
    landings = np.array(message.landings)
    times = np.array(message.times)
    values = np.array(message.displacements)
    whole = len(costs) == len(landings) == len(moves) > 0 and values.size == 6 * len(moves) * len(
        times
    )
    if not (whole and len(times) > 1 and np.diff(times).min() > 0):
        return None
    if not np.abs(np.concatenate([costs, landings, times, values])).max() < LARGEST_VALUE:
        return None
    start = seconds(message.header.stamp)
    return TrunkOffer(
        moves, costs, start + landings, start + times, values.reshape(len(moves), len(times), 6)
    )
