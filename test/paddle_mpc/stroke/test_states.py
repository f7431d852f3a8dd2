"""Every event in every state that the stroke planner can reach."""

import pytest

from paddle_mpc.stroke.states import Homing, PlayEvent, PlayPhase, PlayState

PHASES = dict(zip("xwsS", PlayPhase, strict=True))
# From stopped (x), waiting (w), searching (s) and swinging (S), in turn: the next phase, and then
# the homing, which is due (D), not due (-), blocked (B), kept (=), or kept only if blocked (b).
TRANSITIONS = {
    "STARTED": ("wwsS", "DDDD"),
    "STOPPED": ("xxxx", "bbbD"),
    "RELEASED": ("xxxx", "bbbb"),
    "BRAKED": ("xwss", "bDDD"),
    "TOSS_RELEASED": ("xwsS", "===="),
    "TOSS_ABANDONED": ("xwsS", "===="),
    "BALL_TAKEN": ("xssS", "===="),
    "BALL_DISMISSED": ("xwww", "===="),
    "STROKE_FOUND": ("xwSS", "----"),
    "STROKE_DROPPED": ("xwss", "DDDD"),
    "HOMING_PLANNED": ("xwsS", "----"),
    "HOMING_REFUSED": ("xwsS", "BBBB"),
}


@pytest.mark.parametrize("event", PlayEvent)
def test_every_transition(event):
    for phase, next_phase, rule in zip(PlayPhase, *TRANSITIONS[event.name], strict=True):
        for homing in Homing:
            next_homing = {
                "D": Homing.DUE,
                "-": Homing.NOT_DUE,
                "B": Homing.BLOCKED,
                "=": homing,
                "b": homing if homing is Homing.BLOCKED else Homing.NOT_DUE,
            }[rule]
            for serving in (False, True):
                ends_serve = event.name in ("STOPPED", "RELEASED", "TOSS_ABANDONED", "BALL_TAKEN")
                next_serving = event is PlayEvent.TOSS_RELEASED or (serving and not ends_serve)
                expected = PlayState(PHASES[next_phase], next_homing, next_serving)
                assert PlayState(phase, homing, serving).after(event) == expected


def test_only_a_start_leaves_the_stopped_phase():
    leaving = [e for e in PlayEvent if PlayState().after(e).phase is not PlayPhase.STOPPED]
    assert leaving == [PlayEvent.STARTED]
