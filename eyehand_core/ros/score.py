"""A scoreboard as a message."""

from eyehand_msgs.msg import Score

from eyehand_core.geometry import WORLD
from eyehand_core.ros.convert import set_seconds
from eyehand_core.scoring import Scoreboard


def to_score(time: float, board: Scoreboard) -> Score:
    """Return the message that states a game."""
    message = Score(
        phase=int(board.phase),
        near_points=board.score.near,
        far_points=board.score.far,
        server=int(board.server),
        strokes=board.strokes,
        landed=board.landed,
        calls=board.calls,
        winner=int(board.last_call.winner),
        reason=str(board.last_call.reason),
    )
    message.header.frame_id = WORLD
    set_seconds(message.header.stamp, time)
    return message
