"""Names that have moved."""

MOVED: dict[str, str] = {
    "eyehand_core.guard.states": "eyehand_core.guard.sample_check",
    "eyehand_core.nodes.safety_guard:RECORDER": "eyehand.deprecated.guard:RECORDER",
    "eyehand_core.nodes.safety_guard:RIVALRY_TIME": "eyehand_core.guard.supervisor:RIVALRY_TIME",
    "eyehand_core.nodes.safety_guard:SILENCE": "eyehand_core.guard.supervisor:SILENCE",
    "eyehand_sim.nodes.driver:PHASE": "eyehand_sim.controllers:PHASE",
}
