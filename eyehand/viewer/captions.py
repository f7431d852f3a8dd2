"""The score and the ball's spin in words, for the viewer and the video."""

from eyehand.viewer.layer_cache import Frame
from eyehand_core.arrays import Array
from eyehand_core.scoring import GamePhase, GameScore

# Spin is shown to the nearest multiple of this.
SPIN_STEP_RAD_S = 10


def spin_caption(spin: Array) -> str:
    """Describe a spin that is given about the ball's forward, left and up axes."""
    _, topspin, sidespin = (SPIN_STEP_RAD_S * round(part / SPIN_STEP_RAD_S) for part in spin)
    parts = []
    if topspin:
        parts.append(f"{'topspin' if topspin > 0 else 'backspin'} {abs(topspin)}")
    if sidespin:
        parts.append(f"sidespin {abs(sidespin)} {'left' if sidespin > 0 else 'right'}")
    return f"{', '.join(parts)} rad/s" if parts else "no spin"


def captions_of(frame: Frame) -> list[str]:
    """Return the umpire's score and the tracked spin, as far as the frame has them.

    The spin's line is empty while no ball flies.
    """
    own = {name.removeprefix("near/"): values for name, values in frame.items()}
    captions = []
    if "score" in own:
        near, far, server, phase = map(int, own["score"])
        serving = "near serves" if server < 0 else "far serves"
        state = "game" if phase == GamePhase.GAME_OVER else serving
        captions.append(f"{GameScore(near, far)}, {state}")
    if "spin" in own:
        captions.append(spin_caption(own["spin"]) if own["spin"].size else "")
    return captions
