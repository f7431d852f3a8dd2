import pytest

from eyehand_core.guard.state_machine import BRAKING_TIME, STEP_TIME, GuardState, StateMachine

DISARMED, MEASURING, ARMED, STOPPED, FINISHING_STEP, BRAKING = GuardState
EVENTS = {
    "measure": StateMachine.measure,
    "arm": StateMachine.arm,
    "stop": lambda machine: machine.stop("on request"),
    "release": StateMachine.release,
    "stand down at rest": lambda machine: machine.stand_down(0.0, stepping=False),
    "stand down in mid-step": lambda machine: machine.stand_down(0.0, stepping=True),
    "the step goes on": lambda machine: machine.advance(STEP_TIME - 0.01, stepping=True),
    "the step ends": lambda machine: machine.advance(1.0, stepping=False),
    "the step takes too long": lambda machine: machine.advance(STEP_TIME, stepping=True),
    "disarm": StateMachine.disarm,
}
WAYS_THERE = {
    DISARMED: [],
    MEASURING: ["measure"],
    ARMED: ["arm"],
    STOPPED: ["arm", "stop"],
    FINISHING_STEP: ["arm", "stand down in mid-step"],
    BRAKING: ["arm", "stand down at rest"],
}
TRANSITIONS = {
    (DISARMED, "arm"): ARMED,
    (DISARMED, "measure"): MEASURING,
    (MEASURING, "arm"): ARMED,
    (ARMED, "stop"): STOPPED,
    (ARMED, "stand down at rest"): BRAKING,
    (ARMED, "stand down in mid-step"): FINISHING_STEP,
    (STOPPED, "release"): ARMED,
    (STOPPED, "stand down at rest"): BRAKING,
    (STOPPED, "stand down in mid-step"): FINISHING_STEP,
    (FINISHING_STEP, "the step ends"): BRAKING,
    (FINISHING_STEP, "the step takes too long"): BRAKING,
    **{(state, "disarm"): DISARMED for state in GuardState},
}


def after(*events):
    machine = StateMachine(BRAKING_TIME)
    for event in events:
        EVENTS[event](machine)
    return machine


@pytest.mark.parametrize("state", GuardState)
def test_every_event_in_every_state(state):
    assert after(*WAYS_THERE[state]).state is state
    reached = {event: after(*WAYS_THERE[state], event).state for event in EVENTS}
    assert reached == {event: TRANSITIONS.get((state, event), state) for event in EVENTS}


@pytest.mark.parametrize("state", GuardState)
def test_a_stop_outlasts_disarming_until_it_is_released(state):
    assert after(*WAYS_THERE[state], "stop", "disarm", "arm").state is STOPPED
    assert after(*WAYS_THERE[state], "stop", "release", "disarm", "arm").state is ARMED


def test_a_stop_forbids_measuring():
    assert after("stop", "measure").state is DISARMED


def test_the_task_is_halted_in_every_commanding_state_but_armed():
    halted = {state for state, way in WAYS_THERE.items() if after(*way).halt_reason}
    assert halted == {STOPPED, FINISHING_STEP, BRAKING}


def test_disarming_is_due_only_after_braking_for_its_whole_time():
    due = {state for state, way in WAYS_THERE.items() if after(*way).has_braked(BRAKING_TIME)}
    assert due == {BRAKING}
    assert not after(*WAYS_THERE[BRAKING]).has_braked(BRAKING_TIME - 0.01)
